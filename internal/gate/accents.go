package gate

// The plain letter under each accented one, or a dot. A test holds these to Unicode's decompositions, whose library
// would add 90 KB to every application.
const (
	fromAGrave = "aaaaaa.ceeeeiiii.nooooo..uuuuy..aaaaaa.ceeeeiiii.nooooo..uuuuy.yaaaaaaccccccccdd..eeeeeeeeeegggggggg" +
		"hh..iiiiiiiii...jjkk.llllll....nnnnnn...oooooo..rrrrrrsssssssstttt..uuuuuuuuuuuuwwyyyzzzzzz........." +
		"........................oo.............uu............................aaiioouuuuuuuuuu.aaaa....ggkkoo" +
		"oo..j...gg..nnaa....aaaaeeeeiiiioooorrrruuuusstt..hh......aaeeooooooooyy"
	fromARingBelow = "aabbbbbbccddddddddddeeeeeeeeeeffgghhhhhhhhhhiiiikkkkkkllllllllmmmmmmnnnnnnnnoooooooopppprrrrrrrrssss" +
		"ssssssttttttttuuuuuuuuuuvvvvwwwwwwwwwwxxxxyyzzzzzzhtwy......aaaaaaaaaaaaaaaaaaaaaaaaeeeeeeeeeeeeeeee" +
		"iiiioooooooooooooooooooooooouuuuuuuuuuuuuuyyyyyyyy"
)

// unaccented returns the ASCII letter, in lower case, of which a rune is an accented form, or else the rune.
func unaccented(r rune) rune {
	letters, i := fromAGrave, r-'À'
	if r >= 'Ḁ' {
		letters, i = fromARingBelow, r-'Ḁ'
	}
	if i >= 0 && int(i) < len(letters) && letters[i] != '.' {
		return rune(letters[i])
	}
	return r
}
