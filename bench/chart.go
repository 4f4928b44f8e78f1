package main

import (
	"fmt"
	"strings"
)

// draw returns a bar chart with a panel for prefill and one for decode. Each model has its own scale.
func draw(all []contest) string {
	const left, panel, longest, line = 150, 330, 270, 20
	var b strings.Builder
	text := func(x, y int, attributes, content string) {
		fmt.Fprintf(&b, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, content)
	}
	y := 0
	for column, measure := range []struct {
		title string
		of    func(rates) float64
	}{{"prefill", func(r rates) float64 { return r.Prefill }}, {"decode", func(r rates) float64 { return r.Decode }}} {
		x := left + column*panel
		y = line
		text(x, y, `font-weight="bold"`, measure.title+", tokens a second")
		for _, c := range all {
			y += line * 3 / 2
			if column == 0 {
				text(10, y, `font-weight="bold"`, c.title)
			}
			var top float64
			for _, e := range c.entries {
				top = max(top, measure.of(e.best))
			}
			for _, e := range c.entries {
				y += line
				width, colour := int(longest*measure.of(e.best)/top), "#9aa4b1"
				if e.ours {
					colour = "#1f6feb"
				}
				if column == 0 {
					text(left-8, y, `text-anchor="end"`, e.title)
				}
				fmt.Fprintf(&b, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>\n", x, y-12, width, colour)
				text(x+width+6, y, "", fmt.Sprintf("%.0f", measure.of(e.best)))
			}
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, left+2*panel, y+line, &b)
}
