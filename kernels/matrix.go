package kernels

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// A matrix is stored in panels of eight rows, so that a product needs no horizontal sums. A panel is a run of
// steps of 32 columns, and a step is Bits vectors of 32 bytes, four for each row, that hold its codes as the
// width's layout says.
const (
	panelRows   = 8
	stepColumns = 32
	maxGroup    = 512
	headerSize  = 128
)

// piece is a run of a code's bits: where it is in a step, and where it goes in the code.
type piece struct {
	vector, from, at int
	mask             uint8
}

// layout lists the pieces of each four columns of a step. A level is stored plus offset.
type layout struct {
	offset int32
	codes  [8][]piece
}

// levelTable turns codes into integers, and those into the matrix's own levels.
type levelTable struct {
	low, high [16]uint8 // by nibble: the level plus offset of its low code, and at 2 bits of its high code
	factor    float32
}

// Shape describes a matrix. Each row is cut into groups, and a group is stored Hadamard-rotated, as one
// scale times a level for each code. Codes of 2 or 4 bits index a list of levels. Those of 5 or 6 bits are
// the level plus half their range, and those of 8 bits are the level as an int8.
type Shape struct{ Rows, Cols, Group, Bits int }

// PaddedRows returns the length of a product, which ends in zeros.
func (s Shape) PaddedRows() int { return roundUp(s.Rows, panelRows) }

// PaddedCols returns the columns, rounded up to whole groups.
func (s Shape) PaddedCols() int { return roundUp(s.Cols, s.Group) }

func (s Shape) groups() int     { return s.PaddedCols() / s.Group }
func (s Shape) panelBytes() int { return s.PaddedCols() * s.Bits }
func (s Shape) tabled() bool    { return s.Bits <= 4 }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// size returns the stored bytes of a valid shape.
func (s Shape) size() (int, error) {
	switch {
	case s.Bits < 0 || s.Bits >= len(layouts) || layouts[s.Bits].codes[0] == nil:
		return 0, fmt.Errorf("matrix of %d bits: the widths are 2, 4, 5, 6 and 8", s.Bits)
	case s.Group < stepColumns || s.Group > maxGroup || bits.OnesCount(uint(s.Group)) != 1:
		return 0, fmt.Errorf("matrix in groups of %d: a group is a power of two from %d to %d", s.Group, stepColumns, maxGroup)
	case s.Rows < 1 || s.Cols < 1 || s.Rows > 1<<26 || s.Cols > 1<<20 || int64(s.PaddedRows())*int64(s.PaddedCols()) > 1<<30:
		return 0, fmt.Errorf("matrix of %d by %d is empty or too large", s.Rows, s.Cols)
	}
	return headerSize + s.PaddedRows()/panelRows*(s.panelBytes()+2*panelRows*s.groups()), nil
}

// Matrix is a quantised matrix, used in place from its stored bytes.
type Matrix struct {
	Shape
	header              matrixHeader
	data, codes, scales []byte // scales are float16, by panel, group and row
}

type matrixHeader struct {
	levels [16]float32
	table  levelTable
}

// NewMatrix returns a matrix of zeros, to be filled with SetRow. Levels are needed at 2 and 4 bits.
func NewMatrix(s Shape, levels []float32) (*Matrix, error) {
	size, err := s.size()
	if err != nil {
		return nil, err
	}
	var exact [16]float32
	copy(exact[:], levels)
	table := levelTable{factor: 1}
	if s.tabled() {
		table = fitLevels(exact[:1<<s.Bits], s.Bits)
	}
	data := make([]byte, 0, size)
	for _, field := range []any{
		[]uint32{uint32(s.Rows), uint32(s.Cols), uint32(s.Group), uint32(s.Bits)}, exact, table.low, table.high, table.factor,
	} {
		if data, err = binary.Append(data, binary.LittleEndian, field); err != nil {
			return nil, err
		}
	}
	return ParseMatrix(data[:size])
}

// ParseMatrix reads what [Matrix.Bytes] gave, without copying it.
func ParseMatrix(data []byte) (*Matrix, error) {
	if len(data) < headerSize {
		return nil, errors.New("matrix is cut short")
	}
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(data[4*i:]) }
	m := &Matrix{Shape: Shape{int(word(0)), int(word(1)), int(word(2)), int(word(3))}, data: data}
	size, err := m.size()
	if err != nil {
		return nil, err
	}
	if size != len(data) {
		return nil, fmt.Errorf("matrix of %d by %d has %d bytes, not %d", m.Rows, m.Cols, len(data), size)
	}
	for i := range m.header.levels {
		m.header.levels[i] = math.Float32frombits(word(4 + i))
	}
	m.header.table = levelTable{[16]uint8(data[80:]), [16]uint8(data[96:]), math.Float32frombits(word(28))}
	end := headerSize + m.PaddedRows()/panelRows*m.panelBytes()
	m.codes, m.scales = data[headerSize:end], data[end:]
	return m, nil
}

// Bytes returns the stored form, which is the same on every CPU.
func (m *Matrix) Bytes() []byte { return m.data }

// fitLevels finds the small integers that, times one factor, come closest to the levels.
func fitLevels(levels []float32, width int) levelTable {
	offset := float64(layouts[width].offset)
	top, least := float64(absMax(levels)), math.Inf(1)
	var best levelTable
	for reach := offset / 2; reach < offset-0.5; reach += 1.0 / 8 {
		var t levelTable
		var cross, square float64
		for i, level := range levels {
			n := math.Round(float64(level) / top * reach)
			t.low[i] = uint8(n + offset)
			cross, square = cross+float64(n*float64(level)), square+float64(n*n)
		}
		if miss := -cross * cross / max(square, 1); miss < least {
			t.factor = float32(cross / max(square, 1))
			best, least = t, miss
		}
	}
	if width == 2 {
		for i := range 16 {
			best.low[i], best.high[i] = best.low[i&3], best.low[i>>2]
		}
	}
	return best
}

// rowCodes returns the bytes from a row's first, in its panel.
func (m *Matrix) rowCodes(row int) []byte {
	return m.codes[row/panelRows*m.panelBytes():][4*(row%panelRows) : m.panelBytes()]
}

func (m *Matrix) scale(row, group int) []byte {
	return m.scales[2*((row/panelRows*m.groups()+group)*panelRows+row%panelRows):]
}

// SetRow fills an empty row with PaddedCols codes, and a float16 scale for each group.
func (m *Matrix) SetRow(row int, codes []uint8, scales []uint16) {
	stored := m.rowCodes(row)
	for column := 0; column < m.PaddedCols(); column += 4 {
		four, step := binary.LittleEndian.Uint32(codes[column:]), stored[column/stepColumns*32*m.Bits:]
		for _, p := range layouts[m.Bits].codes[column%stepColumns/4] {
			place := step[32*p.vector:]
			binary.LittleEndian.PutUint32(place, binary.LittleEndian.Uint32(place)|four>>p.at&(uint32(p.mask)*0x01010101)<<p.from)
		}
	}
	for group := range m.groups() {
		binary.LittleEndian.PutUint16(m.scale(row, group), scales[group])
	}
}

// Row sets dst, of PaddedCols floats, to a row, rotated back.
func (m *Matrix) Row(dst []float32, row int) {
	dst = dst[:m.PaddedCols()]
	stored, l := m.rowCodes(row), &layouts[m.Bits]
	for step := range len(dst) / stepColumns {
		to, scale := (*[stepColumns]float32)(dst[step*stepColumns:]), half(m.scale(row, step*stepColumns/m.Group))
		for v, pieces := range &l.codes {
			var four uint32
			for _, p := range pieces {
				four |= binary.LittleEndian.Uint32(stored[32*(step*m.Bits+p.vector):]) >> (p.from & 7) & (uint32(p.mask) * 0x01010101) << (p.at & 7)
			}
			if levels := &m.header.levels; m.tabled() {
				to[4*v], to[4*v+1] = levels[four&15]*scale, levels[four>>8&15]*scale
				to[4*v+2], to[4*v+3] = levels[four>>16&15]*scale, levels[four>>24&15]*scale
				continue
			}
			for i := range 4 {
				to[4*v+i] = float32(int32(int8(four>>(8*i)))-l.offset) * scale
			}
		}
	}
	Hadamard(dst, m.Group)
}

// half reads a finite float16: its bits in a float32's places are the value times 2^-112.
func half(b []byte) float32 {
	h := uint32(binary.LittleEndian.Uint16(b))
	return math.Float32frombits(h&0x8000<<16|h&0x7fff<<13) * 0x1p112
}
