package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"

	"winnow/internal/source/bucket"
	"winnow/internal/source/convert/archive"
)

// A prefix is the part of a bucket that an input names: the keys under a folder, or one object.
type prefix struct {
	bucket *bucket.Bucket
	root   string // the bucket's address, with a slash
	key    string // of the folder, with its slash; "" for the whole bucket
	named  *bucket.Object
	// reading is as [readingOf] gives it.
	reading string
	// checkForTableLog is [input.findTableLog], done once.
	checkForTableLog func() error
}

// resolvePrefix finds what an s3:// address names. The text after the bucket is a key as it stands, and is not decoded.
func (in *input) resolvePrefix(s *settings) (err error) {
	name, key, _ := strings.Cut(strings.TrimPrefix(in.path, bucket.Scheme), "/")
	if name == "" || strings.ContainsAny(name, "@?") { // the address is not repeated, since it may hold a password
		return errors.New("write an input in a bucket as s3://BUCKET/PREFIX. Credentials go in AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	p := &prefix{root: bucket.Scheme + name + "/"}
	if p.bucket, err = bucket.Open(s.ctx, name); err == nil {
		err = p.find(s.ctx, key)
	}
	if err != nil {
		return fmt.Errorf("input %q: %w", in.path, err)
	}
	p.reading, p.checkForTableLog = readingOf(p, s), sync.OnceValue(func() error { return in.findTableLog(s) })
	in.prefix, in.resolved = p, strings.TrimSuffix(p.root+key, "/")
	in.base = cmp.Or(in.resolved[strings.LastIndexByte(in.resolved, '/')+1:], name)
	return nil
}

// find takes a key for an object's if there is one, and otherwise for a folder's. So "inv" never matches "inv2/".
func (p *prefix) find(ctx context.Context, key string) error {
	p.key = key
	var named bucket.Object
	statErr := bucket.ErrGone
	if key != "" && !strings.HasSuffix(key, "/") {
		p.key += "/"
		// An empty object may only mark a folder.
		if named, statErr = p.bucket.Stat(ctx, key); statErr == nil && named.Size > 0 {
			p.named = &named
			return nil
		}
	}
	for _, err := range p.bucket.List(ctx, p.key) { // its errors say more than those of Stat
		return err
	}
	switch {
	case statErr == nil:
		p.named = &named
		return nil
	case !errors.Is(statErr, bucket.ErrGone):
		return statErr
	case key == "":
		return errors.New("the bucket is empty")
	default:
		return fmt.Errorf("no object has this key or lies under %q. Give a whole folder or key, without wildcards; `aws s3 ls %s%s` shows those that start so",
			p.key, p.root, strings.TrimRight(key, "/*"))
	}
}

// objects lists the input, calling skipped for each hidden object or folder. An error comes last.
func (in *input) objects(s *settings, skipped func()) iter.Seq2[*object, error] {
	p := in.prefix
	return func(yield func(*object, error) bool) {
		if p.named != nil {
			yield(&object{Object: *p.named, input: in, id: in.base, format: s.formatOfNamed(p.named.Key)}, nil)
			return
		}
		var lastHidden string
		for listed, err := range p.bucket.List(s.ctx, p.key) {
			if err != nil {
				yield(nil, fmt.Errorf("list %s: %w", in.path, err))
				return
			}
			relative := strings.TrimPrefix(listed.Key, p.key)
			switch hidden := hiddenPart(relative); {
			case hidden != "":
				if hidden != lastHidden {
					skipped()
				}
				lastHidden = hidden
			case listed.Size == 0 && (strings.HasSuffix(listed.Key, "/") || strings.HasSuffix(listed.Key, "_$folder$")): // it marks a folder
			// Not path.Join, which would give a//b and a/b one id.
			case !yield(&object{Object: listed, input: in, id: in.base + "/" + relative, format: formatOf(listed.Key)}, nil):
				return
			}
		}
	}
}

// findTableLog looks through the whole listing, since a table's log may come after the deleted rows that it speaks of.
func (in *input) findTableLog(s *settings) error {
	for o, err := range in.objects(s, func() {}) {
		if err != nil {
			return err
		}
		if tableLog.MatchString(o.Key) {
			_, err := refuseTableLog(nil, nil, s)
			return UsageError{fmt.Errorf("%s: %w", o.address(), err)}
		}
	}
	return nil
}

// hiddenPart returns a relative key up to the end of its first hidden name, or "". In a key, . and .. are names like any other.
func hiddenPart(key string) string {
	end := 0
	for name := range strings.SplitSeq(key, "/") {
		if end += len(name); archive.IsJunk(name) && name != "." && name != ".." {
			return key[:end]
		}
		end++
	}
	return ""
}

// objectFiles lists the files of an input in a bucket. It downloads only the archives, and the files that are opened.
func (in *input) objectFiles(s *settings, skipped func(), yield func(*file) bool) {
	for o, err := range in.objects(s, skipped) {
		if err != nil {
			yield(&file{name: in.path, input: in, err: outage{err}})
			return
		}
		more := o.walk(s, skipped, yield)
		if o.release(); !more {
			return
		}
	}
}
