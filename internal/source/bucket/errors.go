package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// The reasons why one object cannot be had, although the others can.
var (
	ErrGone     = errors.New("the object is no longer there")
	ErrArchived = errors.New("the object is archived: restore it first, as with `aws s3api restore-object`")
	ErrDenied   = errors.New("access is denied")
)

const credentialsAdvice = "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or sign in again, as with `aws sso login`"

var (
	errNoCredentials = errors.New("the AWS credentials could not be renewed: " + credentialsAdvice)
	errSilent        = errors.New("the server has sent nothing for a minute")
	errReplaced      = errors.New("the object was replaced while it was being downloaded")
	errNoNextPage    = errors.New("the server cannot list more than one page of keys: it must support ListObjectsV2")
)

// explain says what to do about a request that failed, and which needs some permission.
// It gives only the code of a server's error, since the message may quote the request's credentials.
func (b *Bucket) explain(ctx context.Context, err error, permission string) error {
	var code string
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	status := statusOf(err)
	is := func(codes ...string) bool { return slices.Contains(codes, code) }
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errNoCredentials):
		return errNoCredentials
	case is("NoSuchKey"), is("NotFound") && permission != "s3:ListBucket":
		return ErrGone
	case is("InvalidObjectState"):
		return ErrArchived
	case status == http.StatusPreconditionFailed:
		return errReplaced
	case is("NoSuchBucket", "InvalidBucketName"):
		return fmt.Errorf("there is no bucket %q: check its name, and set AWS_ENDPOINT_URL if it is not at AWS", b.name)
	case is("PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion", "InvalidRegionName"):
		return fmt.Errorf("the bucket is not in the region %s (%s): set AWS_REGION to its region", *b.region.Load(), code)
	case is("ExpiredToken", "TokenRefreshRequired"):
		return errors.New("the AWS credentials have expired: renew them")
	case is("InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken"):
		return fmt.Errorf("the server does not accept the AWS credentials (%s): check them, and AWS_PROFILE and AWS_ENDPOINT_URL", code)
	case is("RequestTimeTooSkewed"):
		return errors.New("this machine's clock is too far from the server's: set it right")
	case status == http.StatusForbidden && b.anonymous, status == http.StatusUnauthorized && b.anonymous:
		return fmt.Errorf("%w, and no usable AWS credentials were found: %s", ErrDenied, credentialsAdvice)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w: check that the AWS credentials are the right ones, and have the permission %s", ErrDenied, permission)
	case status >= http.StatusMultipleChoices:
		return fmt.Errorf("the server answered with status %d (%.60s): try again later, or check AWS_ENDPOINT_URL", status, cmp.Or(code, "no code"))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the address, which may hold a password
	}
	return fmt.Errorf("the server cannot be reached (%w): check the network and AWS_ENDPOINT_URL", err)
}

// responseOf returns the response that an error is about, or an empty one.
func responseOf(err error) *http.Response {
	if failure, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failure.Response != nil && failure.Response.Response != nil {
		return failure.Response.Response
	}
	return &http.Response{}
}

func statusOf(err error) int { return responseOf(err).StatusCode } //nolint:bodyclose // the SDK has closed it

func regionOf(err error) string { return responseOf(err).Header.Get("X-Amz-Bucket-Region") } //nolint:bodyclose // the SDK has closed it
