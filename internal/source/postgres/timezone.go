package postgres

import (
	"regexp"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

func hasTimeZone(oid uint32) bool {
	switch oid {
	case pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, pgtype.TstzrangeOID, pgtype.TstzrangeArrayOID,
		pgtype.TstzmultirangeOID, pgtype.TstzmultirangeArrayOID:
		return true
	default:
		return false
	}
}

// zonedTime matches a timestamp as JSON has it, or as a range has. An old one's offset may have seconds.
var zonedTime = regexp.MustCompile(`\b\d{4}-\d\d-\d\d([T ])[\d:.]+[+-](\d\d(?::\d\d)*)`)

// inUTC rewrites the timestamps in a value, which the server gives in the session's time zone.
func inUTC(value []byte) []byte {
	return zonedTime.ReplaceAllFunc(value, func(text []byte) []byte {
		parts := zonedTime.FindSubmatch(text)
		layout := time.DateOnly + string(parts[1]) + "15:04:05.999999-"
		t, err := time.Parse(layout+"07:00:00"[:len(parts[2])], string(text))
		if err != nil { // 29 February of a year BC, which still has its offset
			return text
		}
		return t.UTC().AppendFormat(nil, layout+"07:00")
	})
}
