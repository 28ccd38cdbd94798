package s3fs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os/exec"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// refusal is a failure that waiting will not mend. It keeps only the words of its cause, so that a missing
// token file cannot pass for a missing object.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return fs.ErrPermission }

// status is the HTTP status that an error came with, or 0.
func status(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

// code is AWS's name for an error, if it has one.
func code(err error) string {
	if named, ok := errors.AsType[smithy.APIError](err); ok {
		return named.ErrorCode()
	}
	return ""
}

func untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// outage reports whether a server was out of reach, broken or busy.
func outage(err error) bool {
	_, unsent := errors.AsType[*smithyhttp.RequestSendError](err)
	return !untrusted(err) && (unsent || status(err) >= http.StatusInternalServerError ||
		status(err) == http.StatusTooManyRequests || code(err) == "IDPCommunicationError" ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary)
}

// settingsFailure explains why AWS's variables and shared files could not be read.
func settingsFailure(err error) error {
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return refusal(fmt.Sprintf("there is no AWS profile %q; check AWS_PROFILE, ~/.aws/config and ~/.aws/credentials", missing.Profile))
	}
	return refusal(fmt.Sprintf("the AWS settings: %v; check the AWS_ variables, ~/.aws/config and ~/.aws/credentials", err))
}

// credentialsFailure explains why credentials could not be had. The result has no status or code of another
// service, which would be taken for S3's.
func credentialsFailure(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // its text can quote the secrets that were printed
		how := "printed no valid credentials"
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			how = "ended with " + exit.String()
		}
		return refusal("the AWS profile's credential_process " + how + "; run it by hand to see why")
	}
	if outage(err) {
		return errors.New("getting AWS credentials: " + err.Error())
	}
	return refusal(fmt.Sprintf("no valid AWS credentials: %v; sign on again (aws sso login), or check the AWS profile", err))
}

// credentialCodes are the refusals that S3 sends with the status 400.
var credentialCodes = []string{"ExpiredToken", "InvalidToken", "TokenRefreshRequired"}

// failure gives an error from S3 its standard meaning, or says what to do about it.
func (o object) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	denied := status(err) == http.StatusUnauthorized || slices.Contains(credentialCodes, code(err)) ||
		status(err) == http.StatusForbidden && code(err) != "QuotaExceeded" // a full store is an outage
	switch refused, ok := errors.AsType[refusal](err); {
	case ok:
		err = refused
	case code(err) == "NoSuchBucket" || code(err) == "InvalidBucketName":
		err = refusal(fmt.Sprintf("%s has no bucket %q", o.server(), o.bucket))
	case code(err) == "NoSuchKey" || code(err) == "NoSuchUpload":
		err = fs.ErrNotExist
	case status(err) == http.StatusPreconditionFailed:
		err = storage.ErrChanged
	case status(err) == http.StatusMovedPermanently || code(err) == "AuthorizationHeaderMalformed":
		err = refusal(fmt.Sprintf("%s does not serve the bucket in the region %q (%s); check AWS_REGION and the endpoint",
			o.server(), o.s3.Options().Region, code(err)))
	case untrusted(err):
		err = refusal(fmt.Sprintf("%v; name the certificate of its authority in AWS_CA_BUNDLE", err))
	case denied && anonymous(o.s3):
		err = refusal(fmt.Sprintf("permission denied by %s (%s), and no AWS credentials were found; "+
			"put them in the environment of the masters and grooms", o.server(), code(err)))
	case denied:
		err = refusal(fmt.Sprintf("permission denied by %s (%s); check the AWS credentials in the environment "+
			"of the masters and grooms, and their rights", o.server(), code(err)))
	}
	return &fs.PathError{Op: op, Path: o.url(), Err: err}
}

func (o object) server() string {
	if endpoint := o.s3.Options().BaseEndpoint; endpoint != nil {
		return *endpoint
	}
	return "Amazon S3"
}
