package numfmt

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAFormatCostsNoSignAndNoDigit(t *testing.T) {
	const accounting = `_-* #,##0.00\ "€"_-;\-* #,##0.00\ "€"_-;_-* "-"??\ "€"_-;_-@_-`
	const scaled = `[>=1000000]0.0,,"M";[>=1000]0.0,"K";0`
	for _, tt := range []struct{ code, stored, want string }{
		{"", "0.30000000000000004", "0.3"},
		{"", "1234567890123456789", "1234567890123456789"},
		{"", "4.111111111111111E15", "4111111111111111"},
		{"", "1E+300", "1E+300"},
		{"00000", "420", "00420"},
		{"#,###", "0", "0"},
		{"#,##0.00", "1234.567", "1,234.567"},
		{"#,##0,", "1234567", "1,234.567 [stored: 1234567]"},
		{`0.0,,"M"`, "1234567", "1.234567M [stored: 1234567]"},
		{`0"."0,"万"`, "123456", "12.3456万 [stored: 123456]"},
		{`#,##0,",000"`, "1234567", "1234567"},
		{"#,##0.00;[Red]#,##0.00", "-340.25", "-340.25"},
		{"[Blue]General;[Red]General", "-2", "-2"},
		{"[Red][<0]0.0;0.0", "-2", "-2.0"},
		{`0" kg-m";[Red]0" kg-m"`, "-2", "-2 kg-m"},
		{`0" Cr";0" Dr"`, "-2", "-2 Dr"},
		{"0.00;0.00-", "-2", "2.00-"},
		{`#,##0;"△"#,##0`, "-1250", "△1,250"},
		{"0.0%;(0.0%)", "-0.1255", "(12.55%)"},
		{"[$£-809]0.00", "-5", "-£5.00"},
		{"[$CHF] 0.00", "-5", "CHF -5.00"},
		{accounting, "-1234.5", "-1,234.50 €"},
		{accounting, "0", "0.00 €"},
		{"# ?/?", "1.5", "1 1/2"},
		{"# ?/?", "0.3", "0.3"},
		{`# ??/16" in"`, "-0.375", "-6/16 in"},
		{`0.0" m2"`, "12.55", "12.55 m2"},
		{"0.0 kg", "1.55", "1.55 kg"},
		{`General" kg"`, "2", "2 kg"},
		{"0.00E+00", "1.234e-06", "0.000001234"},
		{scaled, "2500", "2.5K [stored: 2500]"},
		{scaled, "-25", "-25"},
		{`[<=9999999]###\-####;\(###\)\ ###\-####`, "2125551234", "(212) 555-1234"},
		{`"Yes";;"No"`, "0", "No"},
		{"0;-0;;@", "0", "0"},
		{"@", "1.5", "1.5"},
		{";;;", "42", ""},
		{";;;", "0", ""},
	} {
		if got, _ := Parse(tt.code).Show(Number{Stored: tt.stored}); got != tt.want {
			t.Errorf("%s in the format %s is %q, want %q", tt.stored, tt.code, got, tt.want)
		}
	}
}

func TestOnlyAComputedNumberHasNoise(t *testing.T) {
	for n, want := range map[Number]string{
		{Stored: "5.999999999994543E-2", IsComputed: true}: "0.06",
		{Stored: "-5.6843418860808E-14", IsComputed: true}: "0.00",
		{Stored: "0.125", IsComputed: true}:                "0.125",
		{Stored: "1E-12"}:                                  "0.000000000001",
	} {
		if got, _ := Parse("0.00").Show(n); got != want {
			t.Errorf("%+v is %q, want %q", n, got, want)
		}
	}
}

func TestDatesTimesAndDurations(t *testing.T) {
	for _, tt := range []struct {
		code   string
		number Number
		want   string
	}{
		{"[$-407]d. mmmm yyyy", Number{Stored: "45352", Spelled: "1. März 2024"}, "1. März 2024"},
		{"[$-411]ge.m.d", Number{Stored: "45352", Spelled: "R6.3.1"}, "R6.3.1"},
		{"[$-404]ee/m/d", Number{Stored: "45352", Spelled: "/3/1"}, "2024-03-01"},
		{"[$-2010000]yyyy/mm/dd h:mm", Number{Stored: "45352.5", Spelled: "45352.5"}, "2024-03-01 12:00"},
		{BuiltIn(31), Number{Stored: "45352", Spelled: "45352"}, "2024-03-01"},
		{BuiltIn(55), Number{Stored: "0.75"}, "18:00"},
		{BuiltIn(57), Number{Stored: "43890", From1904: true}, "2024-03-01"},
		{BuiltIn(14), Number{Stored: "1", From1904: true, Spelled: "1900-01-03"}, "1904-01-02"},
		{BuiltIn(14), Number{Stored: "-5"}, "-5"},
		{BuiltIn(14), Number{Stored: "20240301"}, "20240301"},
		{"[h]:mm", Number{Stored: "-0.25", From1904: true}, "-6:00"},
		{"[h]:mm", Number{Stored: "1.500173611111"}, "36:00:15"},
		{"[mm]:ss", Number{Stored: "0.0625"}, "90:00"},
		{"h:mm", Number{Stored: "1.5", Spelled: "12:00"}, "36:00"},
		{"mm:ss", Number{Stored: "0.0625", Spelled: "30:00"}, "1:30:00"},
	} {
		if got, _ := Parse(tt.code).Show(tt.number); got != tt.want {
			t.Errorf("%+v in the format %s is %q, want %q", tt.number, tt.code, got, tt.want)
		}
	}
}

func TestAnyFormatTakesAnyNumber(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"0", "#", "?", ",", ".", "/", "%", ";", `"`, `\`, "_", "*", "[", "]", "[$", "[<1]", "E+0", "@", "h", "[h]", "s", "y", "General", "16", " "})
	numbers := rapid.SampledFrom([]string{"0", "-0", "1", "-1.5", "+2", " 3 ", "0x1p4", "1e308", "5e-324", "45352.5", "00012"})
	rapid.Check(t, func(t *rapid.T) {
		code := ""
		for _, piece := range rapid.SliceOfN(pieces, 0, 10).Draw(t, "code") {
			code += piece
		}
		if _, ok := Parse(code).Show(Number{Stored: numbers.Draw(t, "number")}); !ok {
			t.Fatal("it was not taken for a number")
		}
	})
}
