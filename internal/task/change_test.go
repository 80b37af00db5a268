package task

import (
	"strings"
	"testing"
)

func TestWhatAChangeRelaxes(t *testing.T) {
	type edit = func(*Definition)
	brands := func(list string) edit {
		return func(d *Definition) {
			d.Schema = strings.Replace(d.Schema, `"string"}`, `"string","enum":[`+list+`]}`, 1)
		}
	}
	compile := func(e edit) *Version {
		def := laptops()
		e(&def)
		return mustCompile(t, def)
	}
	unchanged := func(*Definition) {}
	for name, tt := range map[string]struct {
		from, to               edit
		loosensSchema, relaxes bool
	}{
		"nothing":                   {unchanged, unchanged, false, false},
		"a wider enum":              {brands(`"Acme"`), brands(`"Acme","Zenith"`), true, true},
		"a narrower enum":           {brands(`"Acme","Zenith"`), brands(`"Acme"`), false, false},
		"a rule removed":            {unchanged, func(d *Definition) { d.Rules = nil }, false, true},
		"a rule added":              {func(d *Definition) { d.Rules = nil }, unchanged, false, false},
		"a rule's message":          {unchanged, func(d *Definition) { d.Rules[0].Message = "Too light." }, false, false},
		"grounding of all added":    {func(d *Definition) { d.Grounded = nil }, groundAll, false, false},
		"grounding of all narrowed": {groundAll, unchanged, false, true},
		"grounding removed":         {unchanged, func(d *Definition) { d.Grounded = nil }, false, true},
		"a checker removed":         {func(d *Definition) { d.Verify = true }, unchanged, false, true},
	} {
		c := Change{Old: compile(tt.from), New: compile(tt.to)}
		if c.LoosensSchema() != tt.loosensSchema || c.RelaxesAnything() != tt.relaxes {
			t.Errorf("%s: LoosensSchema = %t, RelaxesAnything = %t", name, c.LoosensSchema(), c.RelaxesAnything())
		}
	}
}
