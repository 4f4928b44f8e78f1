package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

const missingMark = "MISSING "

// encodeMissing has llvm-mc turn each marked ARM instruction into a WORD, with the mnemonic alongside.
func encodeMissing(assembly string) (string, error) {
	marked := regexp.MustCompile(missingMark + ".*")
	instructions := marked.FindAllString(assembly, -1)
	if len(instructions) == 0 {
		return assembly, nil
	}
	mc := exec.Command("llvm-mc", "-triple=aarch64", "-mattr=+dotprod", "-show-encoding")
	mc.Stdin = strings.NewReader(strings.ReplaceAll(strings.Join(instructions, "\n"), missingMark, "") + "\n")
	mc.Stderr = os.Stderr
	listing, err := mc.Output()
	if err != nil {
		return "", fmt.Errorf("llvm-mc: %w", err)
	}
	words := regexp.MustCompile(`encoding: \[0x(..),0x(..),0x(..),0x(..)\]`).FindAllSubmatch(listing, -1)
	if len(words) != len(instructions) {
		return "", fmt.Errorf("llvm-mc encoded %d of %d instructions", len(words), len(instructions))
	}
	return marked.ReplaceAllStringFunc(assembly, func(line string) string {
		b := words[0]
		words = words[1:]
		return fmt.Sprintf("WORD $0x%s%s%s%s // %s", b[4], b[3], b[2], b[1], strings.TrimPrefix(line, missingMark))
	}), nil
}
