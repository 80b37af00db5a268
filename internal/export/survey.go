package export

import (
	"encoding/json"
	"fmt"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
	"winnow/internal/tabular"
	"winnow/internal/task/schema"
)

// maxDepth is how many levels of objects are spread over columns. Anything deeper is JSON in one cell.
const maxDepth = 4

// A place is one position in a record or in the meta.
type place struct {
	name     string
	shape    *schema.Shape
	required bool
	// spread says that an object here has its members in the children's columns.
	spread   bool
	children []*place
	byName   map[string]*place
	// whole says that other values stand here, so the place has a column of its own.
	whole  bool
	column Column
	index  int
}

// A Survey finds the columns for a batch: the schema's fields, and any others that its outcomes have.
type Survey struct {
	record, meta *place
	lists        []*List
	// items has the place of each list's items.
	items  []*place
	places int
}

// NewSurvey starts from the shape of the task's records. Each of the lists gets a table too.
func NewSurvey(shape *schema.Shape, lists ...*List) *Survey {
	s := &Survey{record: &place{shape: shape}, meta: &place{spread: true}, lists: lists}
	if s.plan(s.record, 0); shape.Allows(schema.Object) {
		s.record.spread, s.record.whole = true, false
	}
	for i, list := range lists {
		s.items = append(s.items, &place{shape: list.item})
		s.plan(s.items[i], 0)
	}
	return s
}

func (s *Survey) plan(p *place, depth int) {
	p.spread = depth < maxDepth && tabular.HasMembers(p.shape)
	if p.whole = !p.spread; p.whole {
		return
	}
	for _, name := range p.shape.Names() {
		if p.byName[name] == nil {
			s.plan(s.addChild(p, name), depth+1)
		}
	}
}

func (s *Survey) addChild(p *place, name string) *place {
	child := &place{name: name, shape: p.shape.Member(name), required: p.shape.Declares(name) && !p.shape.MayOmit(name), whole: true}
	if p.byName == nil {
		p.byName = map[string]*place{}
	}
	p.children, p.byName[name] = append(p.children, child), child
	s.places++
	return child
}

// Add adds the columns for one outcome's record and meta.
func (s *Survey) Add(record, meta json.RawMessage) error {
	s.addValue(s.record, record)
	s.addValue(s.meta, meta)
	for i, list := range s.lists {
		for _, it := range list.itemsOf(record) {
			s.addValue(s.items[i], it.value)
		}
	}
	if room := excelize.MaxColumns - len(ownColumns); s.places > room {
		return fmt.Errorf("the records and their meta have more than %d different fields, which no sheet has columns for; use JSON Lines", room)
	}
	return nil
}

func (s *Survey) addValue(p *place, value json.RawMessage) {
	if !p.spreads(value) {
		p.whole = p.whole || jsonvalue.KindOf(value) != jsonvalue.Null
		return
	}
	for _, m := range jsonvalue.Members(value) {
		child := p.byName[m.Name]
		if child == nil {
			child = s.addChild(p, m.Name)
		}
		s.addValue(child, m.Value)
	}
}

// find returns the place that some keys lead to, or nil.
func (p *place) find(keys []string) *place {
	if p == nil || len(keys) == 0 {
		return p
	}
	return p.byName[keys[0]].find(keys[1:])
}

func (p *place) spreads(value json.RawMessage) bool {
	return p.spread && jsonvalue.KindOf(value) == jsonvalue.Object
}
