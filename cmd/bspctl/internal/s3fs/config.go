package s3fs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"
)

// answerTimeout ends a request to a frozen server, for which the library would wait for ever.
const answerTimeout = time.Minute

// renewEarly keeps credentials from expiring on the way, which S3 would answer with a refusal.
func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }

// loadConfig reads AWS's variables and shared files. Its Credentials have worked once, or are nil if there are none.
func loadConfig(ctx context.Context) (aws.Config, error) {
	// The library passes over half a key and a file it cannot open, and would go on as someone else.
	if (os.Getenv("AWS_ACCESS_KEY_ID") == "") != (os.Getenv("AWS_SECRET_ACCESS_KEY") == "") {
		return aws.Config{}, refusal("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together")
	}
	configFile := cmp.Or(os.Getenv("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())
	keyFile := cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())
	for _, file := range []string{configFile, keyFile} {
		if _, err := os.ReadFile(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return aws.Config{}, settingsFailure(err)
		}
	}
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigFiles([]string{configFile}),
		config.WithSharedCredentialsFiles([]string{keyFile}),
		config.WithDefaultRegion("us-east-1"),
		config.WithCredentialsCacheOptions(renewEarly),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.ResponseHeaderTimeout = answerTimeout
		})))
	if err != nil {
		return aws.Config{}, settingsFailure(err)
	}
	source := settings.Credentials
	if aws.IsCredentialsProvider(source, (*ec2rolecreds.Provider)(nil)) { // the library's last resort
		if source, err = instanceRole(ctx, settings); err != nil {
			return aws.Config{}, credentialsFailure(err)
		}
	}
	if source == nil {
		settings.Credentials = nil
		return settings, checkNoKeyIsMeant(ctx, keyFile)
	}
	settings.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		credentials, err := source.Retrieve(ctx)
		return credentials, credentialsFailure(err)
	})
	_, err = settings.Credentials.Retrieve(ctx)
	return settings, err
}

// instanceRole returns the role of this EC2 instance. It is nil if there is no role, or no metadata service.
func instanceRole(ctx context.Context, settings aws.Config) (aws.CredentialsProvider, error) {
	settings.HTTPClient = awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = nil })
	// Its default is a full second between tries, which every reader of a public bucket would wait out.
	metadata := imds.NewFromConfig(settings, func(o *imds.Options) { o.DisableDefaultMaxBackoff = true })
	roles, err := metadata.GetMetadata(ctx, &imds.GetMetadataInput{Path: "iam/security-credentials/"})
	if status(err) != 0 && outage(err) {
		return nil, err
	} else if err != nil {
		return nil, ctx.Err()
	}
	role := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = metadata })
	return aws.NewCredentialsCache(role, renewEarly), roles.Content.Close()
}

// checkNoKeyIsMeant keeps a mistyped key from passing for none: the library skips the lines it cannot read.
func checkNoKeyIsMeant(ctx context.Context, keyFile string) error {
	profile := cmp.Or(os.Getenv("AWS_PROFILE"), config.DefaultSharedConfigProfile)
	_, err := config.LoadSharedConfigProfile(ctx, profile, func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{}, []string{keyFile}
	})
	if _, absent := errors.AsType[config.SharedConfigProfileNotExistError](err); absent {
		return nil
	}
	return refusal(fmt.Sprintf("the profile %q in %s has no key; write aws_access_key_id = ID and "+
		"aws_secret_access_key = SECRET there, or remove the section", profile, keyFile))
}
