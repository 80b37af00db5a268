// Package bucket lists and downloads the objects in an S3 bucket, with the AWS SDK's standard settings.
package bucket

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
)

// Scheme starts the address of a bucket, a prefix or an object.
const Scheme = "s3://"

// patience is how long a server may be silent. The SDK would wait for ever.
const patience = time.Minute

// An Object is one version of what is stored under a key.
type Object struct {
	Key, ETag string
	Size      int64
	Modified  time.Time
}

// A Bucket may be used by several goroutines.
type Bucket struct {
	name   string
	client *s3.Client
	// region is the one in the settings, until the server names another.
	region    atomic.Pointer[string]
	anonymous bool
}

// Open reads the settings. If they yield no credentials, the bucket is read as a public one.
func Open(ctx context.Context, name string) (*Bucket, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("the AWS settings cannot be used: %w. Check AWS_PROFILE and ~/.aws/config", err)
	}
	b := &Bucket{name: name}
	b.region.Store(new(cmp.Or(cfg.Region, "us-east-1")))
	cfg.Credentials = discreetCredentials{cfg.Credentials}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		cfg.Credentials, b.anonymous = aws.AnonymousCredentials{}, true
	}
	b.client = s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // a server of one's own seldom has a host name for each bucket
	})
	return b, nil
}

// discreetCredentials hides why credentials cannot be had, since that error may quote them.
type discreetCredentials struct{ aws.CredentialsProvider }

func (c discreetCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := c.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return aws.Credentials{}, errNoCredentials
	}
	return credentials, nil
}

// call makes a request, and makes it again if the server says that the bucket is in another region.
func call[In, Out any](ctx context.Context, b *Bucket, request func(context.Context, In, ...func(*s3.Options)) (Out, error), in In) (Out, error) {
	region := *b.region.Load()
	inRegion := func(o *s3.Options) { o.Region = region }
	out, err := request(ctx, in, inRegion)
	if actual := regionOf(err); actual != "" && actual != region {
		region = actual
		b.region.Store(&actual)
		return request(ctx, in, inRegion)
	}
	return out, err
}

// Stat describes the object under a key. Its error is [ErrGone] if there is none.
func (b *Bucket) Stat(ctx context.Context, key string) (Object, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	head, err := call(ctx, b, b.client.HeadObject, &s3.HeadObjectInput{Bucket: &b.name, Key: &key})
	if err != nil {
		return Object{}, b.explain(ctx, err, "s3:GetObject")
	}
	return Object{key, aws.ToString(head.ETag), aws.ToInt64(head.ContentLength), aws.ToTime(head.LastModified)}, nil
}

// List yields the objects whose keys start with a prefix, in the order of their keys. An error comes last.
func (b *Bucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		// XML cannot carry every character that a key may have.
		request := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
		for {
			page, err := b.listPage(ctx, request)
			if err != nil {
				yield(Object{}, err)
				return
			}
			for _, o := range page.Contents {
				key := aws.ToString(o.Key)
				if page.EncodingType == types.EncodingTypeUrl {
					key, err = url.QueryUnescape(key)
				}
				if err == nil && !strings.HasPrefix(key, prefix) {
					err = fmt.Errorf("the server listed the key %q, which was not asked for", key)
				}
				if !yield(Object{key, aws.ToString(o.ETag), aws.ToInt64(o.Size), aws.ToTime(o.LastModified)}, err) || err != nil {
					return
				}
			}
			if !aws.ToBool(page.IsTruncated) {
				return
			}
			request.ContinuationToken = page.NextContinuationToken
		}
	}
}

func (b *Bucket) listPage(ctx context.Context, request *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errSilent)
	defer cancel()
	page, err := call(ctx, b, b.client.ListObjectsV2, request)
	switch {
	case err != nil:
		return nil, b.explain(ctx, err, "s3:ListBucket")
	case aws.ToBool(page.IsTruncated) && aws.ToString(page.NextContinuationToken) == "":
		return nil, errNoNextPage
	default:
		return page, nil
	}
}
