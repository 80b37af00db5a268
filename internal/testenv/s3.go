package testenv

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// The credentials that an [S3Server] accepts, and the one bucket that can be read without them.
const (
	S3AccessKey    = "AKIATESTACCESS7Q2M4X"
	S3SecretKey    = "test-secret-5d81c0f3a7e94b26"
	S3PublicBucket = "public"
)

const s3Identities = `{"identities": [
	{"name": "owner", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]},
	{"name": "anonymous", "actions": ["Read:%[3]s", "List:%[3]s"]}]}`

// S3Server is a SeaweedFS on loopback, which checks signatures.
type S3Server struct {
	URL    string
	client *s3.Client
}

// S3 starts a server that stops when the test ends. That takes seconds, so subtests should share it.
//
// The program is the one that WINNOW_TEST_SEAWEEDFS names, or else weed on PATH.
func S3(t testing.TB) *S3Server {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("WINNOW_TEST_SEAWEEDFS"), "weed"))
	if err != nil {
		skipForMissing(t, "SeaweedFS's weed on PATH, or in WINNOW_TEST_SEAWEEDFS; `make test` gets conda-forge's")
	}
	for range 5 { // somebody may take a port before the server does
		dir, port := t.TempDir(), freePort(t)
		identities := filepath.Join(dir, "identities.json")
		must(t, "write the S3 identities", os.WriteFile(identities, fmt.Appendf(nil, s3Identities, S3AccessKey, S3SecretKey, S3PublicBucket), 0o600))
		args := []string{
			"-logtostderr", "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
			"-master.raftHashicorp", "-master.electionTimeout=500ms", "-master.volumeSizeLimitMB=1024", "-volume.max=500", "-volume.minFreeSpace=0",
			"-s3", "-s3.config=" + identities, fmt.Sprint("-s3.port=", port), "-s3.port.iceberg=0",
			"-s3.localSocket=" + filepath.Join(dir, "s"), "-filer.localSocket=" + filepath.Join(dir, "f"),
		}
		for _, part := range []string{"master", "volume", "filer", "s3"} {
			if part != "s3" {
				args = append(args, fmt.Sprintf("-%s.port=%d", part, freePort(t)))
			}
			grpc := freePort(t)
			args = append(args, fmt.Sprintf("-%s.port.grpc=%d", part, grpc))
			t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, grpc)) }) // no flag moves it
		}
		server := exec.Command(program, args...)
		server.Dir, server.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"} // it would take AWS keys for its own
		if err = serve(t, server, "Start Seaweed S3 API Server"); err == nil {
			return newS3Server(t, fmt.Sprint("http://127.0.0.1:", port))
		}
	}
	t.Fatalf("start SeaweedFS: %v", err)
	return nil
}

func newS3Server(t testing.TB, url string) *S3Server {
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return &S3Server{URL: url, client: s3.New(s3.Options{
		BaseEndpoint: &url, UsePathStyle: true, Region: "us-east-1", HTTPClient: &http.Client{Transport: transport, Timeout: 3 * time.Minute},
		Credentials:      credentials.NewStaticCredentialsProvider(S3AccessKey, S3SecretKey, ""),
		RetryMaxAttempts: 8, // it logs that it is ready a moment too soon
	})}
}

// MakeBucket adds an empty bucket.
func (s *S3Server) MakeBucket(t testing.TB, name string) {
	t.Helper()
	_, err := s.client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	must(t, "make a bucket", err)
}

// Put stores an object.
func (s *S3Server) Put(t testing.TB, bucket, key string, content []byte) {
	t.Helper()
	_, err := s.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: bytes.NewReader(content)})
	must(t, "store "+key, err)
}

// Delete removes an object.
func (s *S3Server) Delete(t testing.TB, bucket, key string) {
	t.Helper()
	_, err := s.client.DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
	must(t, "delete "+key, err)
}
