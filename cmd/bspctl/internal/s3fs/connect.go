package s3fs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/semaphore"
)

// anonymousFor is how long the lack of credentials is believed. Looking for an instance's role can take seconds.
const anonymousFor = time.Minute

// store keeps the first settings that work.
type store struct {
	// turn guards current. It is held while credentials are fetched, so waiting for it must end with a context.
	turn    *semaphore.Weighted
	current *connection
}

// connection is one reading of the settings.
type connection struct {
	client  *s3.Client
	loaded  time.Time
	buckets sync.Map // name → the *s3.Client of its region
}

func (s *store) connect(ctx context.Context) (*connection, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.turn.Release(1)
	if c := s.current; c != nil && (!anonymous(c.client) || time.Since(c.loaded) < anonymousFor) {
		return c, nil
	}
	settings, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // few stores have a host name for each bucket
		// Many stores refuse the library's own checksums, or keep them as content. Writers send Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if endpoint := client.Options().BaseEndpoint; endpoint != nil {
		e, err := url.Parse(*endpoint)
		if err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" || e.User != nil || e.RawQuery != "" {
			// The value is not repeated, since it may hold a secret.
			return nil, refusal("the S3 endpoint (AWS_ENDPOINT_URL, or endpoint_url in the AWS profile) " +
				"must look like https://HOST or http://HOST:PORT, with no user name")
		}
	}
	s.current = &connection{client: client, loaded: time.Now()}
	return s.current, nil
}

func anonymous(client *s3.Client) bool { return client.Options().Credentials == nil }

// clientFor returns the client of a bucket's region, which S3 tells even to those whom it refuses.
func (c *connection) clientFor(ctx context.Context, bucket string) (*s3.Client, error) {
	if client, known := c.buckets.Load(bucket); known {
		return client.(*s3.Client), nil
	}
	var response *smithyhttp.Response
	head, err := c.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, func(o *s3.Options) { o.Credentials = nil })
	if err == nil {
		response = awsmiddleware.GetRawResponse(head.ResultMetadata).(*smithyhttp.Response)
	} else if refused, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && status(err) != 0 && !outage(err) {
		response = refused.Response
	} else {
		return c.client, fmt.Errorf("finding the bucket's region: %w", err)
	}
	client := c.client
	if region := response.Header.Get("X-Amz-Bucket-Region"); region != "" {
		client = s3.New(client.Options(), func(o *s3.Options) { o.Region = region })
	}
	if response.StatusCode != http.StatusNotFound { // it may yet be made, in any region
		c.buckets.Store(bucket, client)
	}
	return client, nil
}
