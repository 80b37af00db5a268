package task

import (
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// A patch is a reply that gives some top-level fields of a record again. A list or an object is
// given whole, so that a patch can add or drop an item, and no value ends up in another's place.

// FailingFields lists, in the schema's order, the fields to ask for in a patch to a reply. It returns nil
// if the rest of the reply may be at fault too, if nothing of it would be kept, or if it gives only some fields as it is.
func (v *Version) FailingFields(reply ParsedReply) []string {
	if v.selection != nil || reply.Unclear || jsonvalue.KindOf(reply.Candidate) != jsonvalue.Object {
		return nil
	}
	var fields []string
	explained := 0
	for _, name := range v.Schema().Shape().Names() {
		inField := problemsIn(name, reply.Problems)
		if explained += inField; inField > 0 {
			fields = append(fields, name)
		}
	}
	if explained != len(reply.Problems) || len(without(fields, jsonvalue.Members(reply.Candidate))) == 0 || v.PatchPrompt(fields) == nil {
		return nil
	}
	return fields
}

func problemsIn(field string, problems []parse.Problem) (n int) {
	for _, p := range problems {
		if jsonvalue.IsWithin(p.Path, schema.JoinPath("", field)) {
			n++
		}
	}
	return n
}

// CheckPatch checks a reply to a request for some fields of an earlier reply's record. It reports
// false if this version finds no record in the earlier reply, or cannot ask for those fields.
func (v *Version) CheckPatch(doc Document, earlier ParsedReply, fields []string, reply Reply) (ParsedReply, bool) {
	prompt, base := v.PatchPrompt(fields), jsonvalue.Members(earlier.Read())
	if prompt == nil || len(base) == 0 {
		return ParsedReply{}, false
	}
	options := v.readOptions(reply)
	if whole := parse.Read(reply.Text, v.Schema(), options); whole.Record != nil && hasAll(whole.Record, without(fields, base)) {
		return v.judge(doc, whole), true
	}

	patch := parse.Read(reply.Text, prompt.Schema, options)
	given := ParsedReply{Record: patch.Record, Candidate: patch.Candidate}.Read()
	if given == nil || patch.Unclear || slices.ContainsFunc(patch.Problems, func(p parse.Problem) bool { return p.Path == "" }) {
		patch.Candidate = nil
		return v.judge(doc, patch), true
	}
	parsed := v.CheckRecord(doc, jsonvalue.Join(patched(base, fields, jsonvalue.Members(given))))
	if parsed.Record != nil && patch.Problems != nil { // CheckRecord allows a null that a task without repairs does not
		parsed = ParsedReply{Candidate: parsed.Record, Problems: patch.Problems}
	}
	parsed.IsPatched, parsed.Repairs = true, parse.JoinRepairs(earlier.Repairs, patch.Repairs)
	return parsed, true
}

// patched returns a record with the given values for some fields. A field that is not given is
// dropped, unless the patch has other members, one of which may be that field under a wrong name.
func patched(record []jsonvalue.Member, fields []string, given []jsonvalue.Member) []jsonvalue.Member {
	hasOthers := len(without(fields, given)) > 0
	for _, name := range fields {
		value := jsonvalue.Find(given, name)
		switch i := slices.IndexFunc(record, func(m jsonvalue.Member) bool { return m.Name == name }); {
		case value != nil && i >= 0:
			record[i].Value = value
		case value != nil:
			record = append(record, jsonvalue.Member{Name: name, Value: value})
		case i >= 0 && !hasOthers:
			record = slices.Delete(record, i, i+1)
		}
	}
	return record
}

func without(fields []string, members []jsonvalue.Member) []jsonvalue.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m jsonvalue.Member) bool { return slices.Contains(fields, m.Name) })
}

func hasAll(record json.RawMessage, wanted []jsonvalue.Member) bool {
	members := jsonvalue.Members(record)
	return !slices.ContainsFunc(wanted, func(m jsonvalue.Member) bool { return jsonvalue.Find(members, m.Name) == nil })
}
