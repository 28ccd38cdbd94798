package s3fs

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// provider picks the one source of credentials that is configured. A source that then fails is an error:
// trying the next would act under another identity than the one intended.
func (s settings) provider() (credentials.Provider, error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case id != "" && secret != "":
		return &credentials.EnvAWS{}, nil
	case id != "" || secret != "":
		return nil, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together")
	case s.profile["role_arn"] != "":
		return nil, errors.New("the AWS profile assumes a role, which is not supported; " +
			"use credential_process, or the variables from `aws configure export-credentials`")
	case cmp.Or(s.profile["aws_access_key_id"], s.profile["aws_secret_access_key"], s.profile["credential_process"],
		s.profile["sso_session"], s.profile["sso_start_url"]) != "":
		return &credentials.FileAWSCredentials{}, nil
	case cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "":
		return &credentials.IAM{}, nil
	case strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		return &credentials.Static{Value: anonymous}, nil
	}
	return &instanceRole{IAM: credentials.IAM{
		Endpoint: strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/"),
		Client:   &http.Client{Timeout: time.Second, Transport: &http.Transport{}}, // never through a proxy
	}}, nil
}

var anonymous = credentials.Value{SignerType: credentials.SignatureAnonymous}

// instanceRole is the role of an EC2 instance. Elsewhere it is anonymous, which opens public buckets,
// and asks the metadata service again only after a minute.
type instanceRole struct {
	credentials.IAM
	found bool
}

func (r *instanceRole) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	value, err := r.IAM.RetrieveWithCredContext(cc)
	if r.found = r.found || err == nil; r.found {
		return value, err
	}
	r.SetExpiration(time.Now().Add(time.Minute), 0)
	return anonymous, nil
}
