package drawing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/numfmt"
)

// chart writes a chart's titles, and the data that is saved with it as tables.
func (w *Writer) chart(part *ooxml.Part) {
	chart := part.Root().Child("chart")
	c := chartData{from1904: part.Root().Child("date1904").On()}
	var all []series
	for _, plot := range chart.Child("plotArea").Children() {
		for _, n := range plot.Children() { // a series that is filtered out lies deeper
			if n.Name() == "ser" {
				isPie := strings.Contains(strings.ToLower(plot.Name()), "pie") || plot.Name() == "doughnutChart"
				all = append(all, c.series(n, isPie && cmp.Or(n.Child("dLbls"), plot.Child("dLbls")).Child("showPercent").On()))
			}
		}
	}
	w.Separate(draft.ParagraphGap)
	if slices.ContainsFunc(all, func(s series) bool { return len(s.values) > 0 }) {
		w.Label("[Chart]")
	} else {
		w.Unread("a chart", errors.New("its data is not saved in the file"))
	}
	for title := range chart.All("title", "dispUnits") {
		w.Line(cmp.Or(plainText(title.Child("tx")), title.Find("v").Text(), title.Val("builtInUnit"), plainText(title.Find("rich"))))
	}
	for len(all) > 0 && w.Err() == nil {
		count := 1
		for count < len(all) && maps.Equal(all[count].labels, all[0].labels) {
			count++
		}
		w.seriesTable(all[:count])
		all = all[count:]
	}
	if boxes, err := part.Related("chartUserShapes"); err != nil {
		w.Unread("a text box", err)
	} else {
		for body := range boxes.Root().All("txBody") {
			w.TextBody(TextBody{Node: body})
		}
	}
	w.Separate(draft.ParagraphGap)
}

// points are texts by their index. One with no value is absent.
type points map[int]string

// A series has categories or x values as its labels.
type series struct {
	name           string
	labels, values points
}

// seriesTable writes series that have the same labels, with a column for each.
func (w *Writer) seriesTable(all []series) {
	indexes, row := maps.Clone(all[0].labels), make([]string, len(all)+1)
	for i, s := range all {
		maps.Copy(indexes, s.values)
		row[i+1] = s.name
	}
	w.Row(row...)
	for _, index := range slices.Sorted(maps.Keys(indexes)) {
		if w.Err() != nil {
			return
		}
		row[0] = all[0].labels[index]
		for i, s := range all {
			row[i+1] = s.values[index]
		}
		w.Row(row...)
	}
}

type chartData struct{ from1904 bool }

func (c chartData) series(n *ooxml.Node, showsShares bool) series {
	var labelFormat string
	if format := n.Child("dLbls", "numFmt"); !format.Is("sourceLinked") && !showsShares {
		labelFormat = format.Attr("formatCode")
	}
	s := series{
		labels: c.labels(cmp.Or(n.Child("cat"), n.Child("xVal"))),
		values: c.points(cmp.Or(n.Child("val"), n.Child("yVal")), labelFormat),
	}
	for v := range n.Child("tx").All("v") {
		s.name += v.Text() + " "
	}
	if showsShares {
		s.addShares(n.Child("val"), strings.Count(n.Child("dLbls", "numFmt").Attr("formatCode"), "0")-1)
	}
	for index, size := range c.points(n.Child("bubbleSize"), "") {
		s.values[index] += " (size " + size + ")"
	}
	for label := range n.Child("dLbls").All("dLbl") {
		if typed := label.Child("tx"); HasText(typed) && typed.Find("fld") == nil {
			s.values[label.Child("idx").Int("val", 0)] += " (" + plainText(typed) + ")"
		}
	}
	return s
}

// addShares adds the percentages with which a pie's slices are labelled, and which the file does not store.
func (s series) addShares(values *ooxml.Node, decimals int) {
	const mostDecimals = 4
	decimals = min(max(decimals, 0), mostDecimals)
	var total float64
	sizes := map[int]float64{}
	for point := range values.All("pt") {
		size, _ := strconv.ParseFloat(point.Child("v").Text(), 64)
		sizes[point.Int("idx", 0)], total = math.Abs(size), total+math.Abs(size)
	}
	for index, size := range sizes {
		if scale := math.Pow10(decimals); total > 0 {
			s.values[index] += fmt.Sprintf(" (%.*f%%)", decimals, math.Round(100*scale*size/total)/scale)
		}
	}
}

// labels puts before each category those that it stands under, such as the year before a quarter.
func (c chartData) labels(n *ooxml.Node) points {
	const mostLevels, longestGroup = 10, 100 // a group's name is repeated for each of its categories
	levels := slices.Collect(n.All("lvl"))
	if len(levels) == 0 {
		return c.points(n, "")
	}
	labels := c.points(levels[0], "")
	for _, level := range levels[1:min(len(levels), mostLevels)] {
		groups, group := c.points(level, ""), ""
		for _, index := range slices.Sorted(maps.Keys(labels)) {
			group = cmp.Or(groups[index], group)
			labels[index] = group + " " + labels[index]
			if len(group) > longestGroup {
				group = ""
			}
		}
	}
	return labels
}

// points reads saved values, in the given number format or else their own.
func (c chartData) points(n *ooxml.Node, format string) points {
	found := points{}
	numbers := n.Find("numCache", "numLit")
	ownFormat := numbers.Child("formatCode").Text()
	for point := range n.All("pt") {
		text := strings.TrimSpace(point.Child("v").Text())
		if numbers != nil {
			text = show(text, cmp.Or(format, point.Attr("formatCode"), ownFormat), c.from1904)
		}
		found[point.Int("idx", 0)] = text
	}
	return found
}

// show writes a number as a cell would, even if its format hides it. Package sheet imports this one, so both use numfmt.
func show(stored, code string, from1904 bool) string {
	text, _ := numfmt.Parse(code).Show(numfmt.Number{Stored: stored, From1904: from1904})
	return cmp.Or(text, stored)
}
