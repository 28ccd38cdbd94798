package s3fs

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/storage/storagetest"
)

// configure replaces all AWS settings with the given shared files and VARIABLE=value pairs.
func configure(t *testing.T, config, secrets, variables string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := storagetest.Folder{T: t, FS: storage.Local{}, URL: t.TempDir()}
	home.Put(storagetest.Tree{".aws/config": config, ".aws/credentials": secrets})
	for _, pair := range append([]string{"HOME=" + home.URL, "AWS_EC2_METADATA_DISABLED=true"}, strings.Fields(variables)...) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// resolve says where requests would go and as whom. It sends none to the store.
func resolve() (string, error) {
	s, err := loadSettings()
	if err != nil {
		return "", err
	}
	provider, err := s.provider()
	if err != nil {
		return "", err
	}
	value, err := credentials.New(provider).GetWithContext(nil)
	return fmt.Sprintf("%s,%s,%s", s.endpoint, s.region, value.AccessKeyID), err
}

func TestSettings(t *testing.T) {
	const config = `
[default]
region = eu-west-1
dynamodb =
  endpoint_url = http://127.0.0.1:9
[profile lab]
endpoint_url = http://127.0.0.1:1
[profile split]
services = local
[services local]
s3 =
  endpoint_url = http://127.0.0.1:2
[profile assumed]
role_arn = arn:aws:iam::1:role/analyst
`
	const secrets = `
[default]
aws_access_key_id = HOME
aws_secret_access_key = hunter2
[lab]
aws_access_key_id = LAB
aws_secret_access_key = hunter2
`
	for variables, want := range map[string]string{
		"":                  "https://s3.amazonaws.com,eu-west-1,HOME",
		"AWS_PROFILE=lab":   "http://127.0.0.1:1,,LAB",
		"AWS_PROFILE=split": "http://127.0.0.1:2,,",
		"AWS_PROFILE=lab AWS_ENDPOINT_URL=http://127.0.0.1:3 AWS_DEFAULT_REGION=a":   "http://127.0.0.1:3,a,LAB",
		"AWS_ENDPOINT_URL=http://127.0.0.1:3 AWS_ENDPOINT_URL_S3=http://127.0.0.1:4": "http://127.0.0.1:4,eu-west-1,HOME",
		"AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=hunter2 AWS_REGION=b":           "https://s3.amazonaws.com,b,ENV",

		"AWS_SECRET_ACCESS_KEY=hunter2":                 "must be set together",
		"AWS_PROFILE=typo":                              `AWS_PROFILE names "typo"`,
		"AWS_PROFILE=assumed":                           "assumes a role",
		"AWS_ENDPOINT_URL=127.0.0.1:9000":               "must look like",
		"AWS_ENDPOINT_URL=http://key:hunter2@127.0.0.1": "must look like",
	} {
		configure(t, config, secrets, variables)
		got, err := resolve()
		if err == nil && got != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s gives %q and %v, want %q", variables, got, err, want)
		}
	}
}

func TestBrokenCredentialsFileIsNotQuoted(t *testing.T) {
	configure(t, "", "[default]\naws_secret_access_key hunter2\n", "")
	if _, err := resolve(); err == nil || !strings.Contains(err.Error(), ".aws/credentials") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestInstanceRoleIsTheLastResort(t *testing.T) {
	var asked atomic.Bool
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		if strings.HasSuffix(r.URL.Path, "/analyst") {
			fmt.Fprint(w, `{"Code": "Success", "AccessKeyId": "ROLE", "SecretAccessKey": "s", "Expiration": "2999-01-01T00:00:00Z"}`)
		} else {
			fmt.Fprint(w, "analyst")
		}
	}))
	defer mock.Close()
	for _, c := range []struct{ secrets, variables, want string }{
		{"", "AWS_EC2_METADATA_DISABLED=", "ROLE"},
		{"", "AWS_EC2_METADATA_DISABLED=TRUE", ""},
		{"", "AWS_EC2_METADATA_DISABLED= AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=s", "ENV"},
		{"[default]\naws_access_key_id = FILE\naws_secret_access_key = s", "AWS_EC2_METADATA_DISABLED=", "FILE"},
	} {
		asked.Store(false)
		configure(t, "", c.secrets, "AWS_EC2_METADATA_SERVICE_ENDPOINT="+mock.URL+" "+c.variables)
		if got, err := resolve(); err != nil || !strings.HasSuffix(got, ","+c.want) || asked.Load() != (c.want == "ROLE") {
			t.Errorf("%s gives %q and %v, want the key %q; asked the service: %v", c.variables, got, err, c.want, asked.Load())
		}
	}
}
