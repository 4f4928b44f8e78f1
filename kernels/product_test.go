package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/x448/float16"
)

var widths = []int{2, 4, 5, 6, 8}

func testLevels(bits int) []float32 {
	if bits == 2 {
		return []float32{-1.51, -0.453, 0.453, 1.51}
	}
	return []float32{-2.71, -2.04, -1.59, -1.23, -0.92, -0.64, -0.37, -0.11, 0.14, 0.4, 0.67, 0.96, 1.28, 1.64, 2.08, 2.74}
}

func filledMatrix(t testing.TB, s Shape, code func() int, scale func() float32) *Matrix {
	m, err := NewMatrix(s, testLevels(s.Bits))
	if err != nil {
		t.Fatal(err)
	}
	codes, scales := make([]uint8, s.PaddedCols()), make([]uint16, s.groups())
	for row := range s.Rows {
		for i := range codes {
			codes[i] = uint8(code() & (1<<s.Bits - 1))
		}
		for i := range scales {
			scales[i] = float16.Fromfloat32(scale()).Bits()
		}
		m.SetRow(row, codes, scales)
	}
	return m
}

func soloTeam() *Team { return NewPool(1).NewTeam() }

func multiply(team *Team, m *Matrix, inputs [][]float32) []float32 {
	in, dst := NewInput(len(inputs), m.Shape), make([]float32, len(inputs)*m.PaddedRows())
	for token, x := range inputs {
		in.Set(token, append(make([]float32, 0, m.PaddedCols()), x...))
	}
	in.Multiply(team, dst, m.PaddedRows(), len(inputs), []*Matrix{m})
	return dst
}

func wantProduct(t *testing.T, m *Matrix, inputs [][]float32, got []float32, tolerance float64) {
	t.Helper()
	row := make([]float32, m.PaddedCols())
	for r := range m.Rows {
		m.Row(row, r)
		for token, x := range inputs {
			size := math.Sqrt(float64(Dot(row, row)) * float64(Dot(x, x)))
			wantNear(t, fmt.Sprint(m.Shape, " row ", r), got[token*m.PaddedRows()+r], float64(Dot(x, row)), tolerance*size)
		}
	}
}

func TestProduct(t *testing.T) {
	for _, bits := range widths {
		for tokens := 1; tokens <= 10; tokens++ {
			onEveryTier(t, 2, func(t *testing.T, rng *rand.Rand) []float32 {
				s := Shape{1 + rng.IntN(20+tokens), 30 + rng.IntN(300+bits), 32 << ((tokens + rng.IntN(4)) % 4), bits}
				m := filledMatrix(t, s, rng.Int, rng.Float32)
				inputs := slices.Collect(slices.Chunk(randomFloats(rng, tokens*s.Cols), s.Cols))
				got := multiply(soloTeam(), m, inputs)
				wantProduct(t, m, inputs, got, 0.01)
				if alone := multiply(soloTeam(), m, inputs[tokens-1:]); !slices.Equal(alone, got[len(got)-len(alone):]) {
					t.Fatalf("%v: a token alone differs from the same in a batch", s)
				}
				return got
			})
		}
	}
}

// An impulse rotates to a constant, so that every product in a 16-bit sum is as large as it can be.
func TestProductDoesNotOverflow(t *testing.T) {
	for _, bits := range widths {
		for _, code := range []int{0, 127, 128, 255} {
			onEveryTier(t, 1, func(t *testing.T, _ *rand.Rand) []float32 {
				m := filledMatrix(t, Shape{8, 512, 512, bits}, func() int { return code }, func() float32 { return 1 })
				inputs := [][]float32{make([]float32, 512), make([]float32, 512), make([]float32, 512)}
				inputs[0][0], inputs[1][0] = 1, -1
				got := multiply(soloTeam(), m, inputs)
				wantProduct(t, m, inputs, got, 0.01)
				return got
			})
		}
	}
}

func TestQuantizeRow(t *testing.T) {
	for bits, tolerance := range map[int]float64{5: 0.05, 6: 0.025, 8: 0.007} {
		onEveryTier(t, 1, func(t *testing.T, rng *rand.Rand) []float32 {
			m, err := NewMatrix(Shape{2, 2048, 64, bits}, nil)
			if err != nil {
				t.Fatal(err)
			}
			want, got := randomFloats(rng, 2048), make([]float32, 2048)
			clear(want[:64])
			m.QuantizeRow(1, slices.Clone(want))
			m.Row(got, 1)
			Blend(got, got, want, 1, -1)
			wantNear(t, "error", 1/InverseRMS(got, 0), 0, tolerance)
			return got
		})
	}
}

func TestParseMatrixRefusesBadBytes(t *testing.T) {
	good := filledMatrix(t, Shape{9, 64, 64, 4}, rand.Int, rand.Float32).Bytes()
	bad := [][]byte{good[:100], good[:len(good)-1]}
	for field := range 4 {
		for _, value := range []byte{0x01, 0xff} {
			changed := slices.Clone(good)
			changed[4*field+3] = value
			bad = append(bad, changed)
		}
	}
	for i, data := range bad {
		if _, err := ParseMatrix(data); err == nil {
			t.Errorf("case %d was accepted", i)
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	for _, bits := range widths {
		for _, tokens := range []int{1, 4, 8, 32} {
			b.Run(fmt.Sprintf("bits=%d/tokens=%d", bits, tokens), func(b *testing.B) {
				s := Shape{1536, 512, 64, bits}
				if s.tabled() {
					s.Group = 128
				}
				matrices := []*Matrix{filledMatrix(b, s, rand.Int, rand.Float32)}
				in, dst, team := NewInput(tokens, s), make([]float32, tokens*s.Rows), soloTeam()
				for b.Loop() {
					in.Multiply(team, dst, s.Rows, tokens, matrices)
				}
				b.ReportMetric(float64(s.Rows*s.Cols*tokens)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GMAC/s")
			})
		}
	}
}
