package tokenizer

// WordLength lets the external tests check the split.
var WordLength = wordLength
