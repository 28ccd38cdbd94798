package s3fs

import (
	"crypto/sha1"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

const (
	profiles = `
[profile acme]
credential_process = cat $HOME/.aws/process
[profile acme.prod]
region = eu-west-1
[profile prod.readonly]
role_arn = arn:aws:iam::1:role/READER
source_profile = prod
[profile prod.public]
[profile denied]
role_arn = arn:aws:iam::1:role/403
source_profile = prod
[profile busy]
role_arn = arn:aws:iam::1:role/503
source_profile = prod
[profile orphan]
role_arn = arn:aws:iam::1:role/READER
source_profile = absent
[profile instance]
role_arn = arn:aws:iam::1:role/READER
credential_source = Ec2InstanceMetadata
[profile failing]
credential_process = exit 3
[profile garbled]
credential_process = echo hunter2
[profile legacy]
sso_start_url = http://127.0.0.1/start
sso_region = us-east-1
sso_account_id = 1
sso_role_name = analyst
[profile work]
sso_session = work
sso_account_id = 1
sso_role_name = analyst
[sso-session work]
sso_start_url = http://127.0.0.1/start
sso_region = us-east-1
`
	secrets = `
[default]
aws_access_key_id = HOME
aws_secret_access_key = hunter2
[acme.prod]
aws_access_key_id = ACME.PROD
aws_secret_access_key = hunter2
[prod]
aws_access_key_id = PROD
aws_secret_access_key = hunter2
[prod.admin]
aws_access_key_id = ADMIN
aws_secret_access_key = hunter2
[half]
aws_secret_access_key = hunter2
[mistyped]
aws_access_key_id ID
aws_secret_access_key hunter2
`
	future, past = "2999-01-01T00:00:00Z", "2001-01-01T00:00:00Z"
	webIdentity  = "AWS_ROLE_ARN=arn:aws:iam::1:role/WEB AWS_WEB_IDENTITY_TOKEN_FILE=$HOME/.aws/"
	noKeyFile    = "AWS_SHARED_CREDENTIALS_FILE=$HOME/absent "
	onEC2        = noKeyFile + "AWS_EC2_METADATA_DISABLED= "
)

func issued(id, expires string) string {
	return fmt.Sprintf(`{"Version": 1, "Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "hunter2", "Expiration": %q}`, id, expires)
}

// signOn is what aws sso login leaves for the session "work".
func signOn(token, expires string) fssuite.Tree {
	return fssuite.Tree{fmt.Sprintf("sso/cache/%x.json", sha1.Sum([]byte("work"))): fmt.Sprintf(
		`{"accessToken": %q, "expiresAt": %q, "refreshToken": %[1]q, "clientId": "c", "clientSecret": "hunter2"}`, token, expires)}
}

// issue plays the services that hand out credentials. The name of a role, or a token, can ask for a failure.
func issue(w http.ResponseWriter, r *http.Request) bool {
	switch service, _, _ := strings.Cut(r.URL.Path[1:], "/"); service {
	case "sts":
		role := path.Base(r.FormValue("RoleArn"))
		signer, _ := signedBy(r)
		if status := map[string]int{"403": http.StatusForbidden, "503": http.StatusServiceUnavailable}[role]; status != 0 {
			w.WriteHeader(status)
			fmt.Fprintf(w, "<ErrorResponse><Error><Code>E%d</Code></Error></ErrorResponse>", status)
			break
		}
		fmt.Fprintf(w, "<R><%sResult><Credentials><AccessKeyId>%s-by-%s</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey>"+
			"<SessionToken>t</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></R>",
			r.FormValue("Action"), role, signer+r.FormValue("WebIdentityToken"), future)
	case "sso":
		if token := r.Header.Get("X-Amz-Sso_bearer_token"); token != "valid" {
			w.WriteHeader(http.StatusUnauthorized)
			break
		}
		fmt.Fprint(w, `{"roleCredentials": {"accessKeyId": "SSO", "secretAccessKey": "hunter2", "expiration": 1}}`)
	case "oidc":
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "renewable") {
			w.WriteHeader(http.StatusBadRequest)
			break
		}
		fmt.Fprint(w, `{"accessToken": "valid", "expiresIn": 3600}`)
	case "container":
		fmt.Fprint(w, issued("CONTAINER", future))
	case "latest":
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		if path.Base(r.URL.Path) == "analyst" {
			fmt.Fprint(w, issued("INSTANCE", future))
		} else {
			fmt.Fprint(w, "analyst")
		}
	default:
		return false
	}
	return true
}

func newAccount(t *testing.T, variables string) (*mock, fssuite.Folder) {
	m := newMock(t)
	m.first = issue
	return m, m.configure(t, fssuite.Tree{
		"config": profiles, "credentials": secrets, "process": issued("PROCESS", future), "token": "TOKEN",
	}, variables)
}

func (m *mock) wantSigner(t *testing.T, files storage.FS, want string) {
	t.Helper()
	_, err := files.Stat(t.Context(), "s3://bucket/file")
	m.change(func() {
		if err != nil || m.signer != want {
			t.Errorf("signed as %q with the error %v, want %q", m.signer, err, want)
		}
	})
}

// wantFailure checks an error's words, and whether it is final or an outage.
func wantFailure(t *testing.T, err error, final bool, words string) {
	t.Helper()
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) != final ||
		!strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v (final: %v), want %q (final: %v)", err, errors.Is(err, fs.ErrPermission), words, final)
	}
}

func statError(t *testing.T, files storage.FS) error {
	_, err := files.Stat(t.Context(), "s3://bucket/file")
	return err
}

func closedURL() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

func TestWhoSigns(t *testing.T) {
	for name, c := range map[string]struct{ variables, want string }{
		"default profile":          {"AWS_EC2_METADATA_DISABLED=", "HOME"},
		"variables first":          {keys + " AWS_PROFILE=prod", "ENV"},
		"not a longer name's key":  {"AWS_PROFILE=acme", "PROCESS"},
		"dotted name":              {"AWS_PROFILE=acme.prod", "ACME.PROD"},
		"its own key":              {"AWS_PROFILE=prod", "PROD"},
		"not a shorter name's key": {"AWS_PROFILE=prod.public", ""},
		"role":                     {"AWS_PROFILE=prod.readonly", "READER-by-PROD"},
		"web identity":             {webIdentity + "token", "WEB-by-TOKEN"},
		"container":                {onEC2 + "AWS_CONTAINER_CREDENTIALS_FULL_URI=$MOCK/container", "CONTAINER"},
		"instance":                 {onEC2, "INSTANCE"},
		"metadata disabled":        {noKeyFile, ""},
		"no metadata service":      {onEC2 + "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + closedURL(), ""},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := newAccount(t, c.variables)
			m.wantSigner(t, New(), c.want)
		})
	}
}

// The mock's bucket is public, so going on unsigned would succeed.
func TestBrokenSettingsAreFinal(t *testing.T) {
	for variables, words := range map[string]string{
		"AWS_PROFILE=typo":                              `no AWS profile "typo"`,
		"AWS_PROFILE=prod.typo":                         `no AWS profile "prod.typo"`,
		"AWS_PROFILE=half":                              "partial credentials",
		"AWS_PROFILE=mistyped":                          "has no key",
		"AWS_PROFILE=denied":                            "E403",
		"AWS_PROFILE=orphan":                            "absent",
		"AWS_PROFILE=instance":                          "no valid AWS credentials",
		"AWS_PROFILE=failing":                           "credential_process ended with exit status 3",
		"AWS_PROFILE=garbled":                           "credential_process printed no valid credentials",
		"AWS_PROFILE=work":                              "aws sso login",
		"AWS_PROFILE=legacy":                            "aws sso login",
		webIdentity + "absent":                          ".aws/absent",
		"AWS_SECRET_ACCESS_KEY=hunter2":                 "must be set together",
		"AWS_CA_BUNDLE=$HOME/absent":                    "absent: no such file",
		"AWS_CONFIG_FILE=$HOME/.aws/token/below":        "not a directory",
		"AWS_ENDPOINT_URL=127.0.0.1:9000":               "must look like",
		"AWS_ENDPOINT_URL=http://key:hunter2@127.0.0.1": "must look like",
	} {
		t.Run("", func(t *testing.T) {
			newAccount(t, variables)
			wantFailure(t, statError(t, New()), true, words)
		})
	}
}

func TestOutagesAreNotFinal(t *testing.T) {
	for variables, words := range map[string]string{
		"AWS_PROFILE=busy": "E503",
		"AWS_PROFILE=prod.readonly AWS_ENDPOINT_URL_STS=" + closedURL(): "getting AWS credentials",
		"AWS_ENDPOINT_URL=" + closedURL():                               "connection refused",
	} {
		t.Run("", func(t *testing.T) {
			newAccount(t, variables)
			wantFailure(t, statError(t, New()), false, words)
		})
	}
}

func TestSignOnEndsAndIsRenewed(t *testing.T) {
	m, home := newAccount(t, "AWS_PROFILE=work")
	files := New()
	home.Put(signOn("valid", future))
	m.wantSigner(t, files, "SSO")
	for _, ended := range []fssuite.Tree{signOn("revoked", future), signOn("valid", past), {}} {
		home.Must(os.RemoveAll(home.At("sso")))
		home.Put(ended)
		wantFailure(t, statError(t, files), true, "aws sso login")
		wantFailure(t, files.Remove(t.Context(), "s3://bucket/file"), true, "aws sso login")
	}
	home.Put(signOn("renewable", past))
	m.wantSigner(t, files, "SSO")
}

func TestCredentialsAreRenewedBeforeTheyExpire(t *testing.T) {
	m, home := newAccount(t, "AWS_PROFILE=acme")
	files := New()
	home.Put(fssuite.Tree{"process": issued("OLD", time.Now().Add(50*time.Second).Format(time.RFC3339))})
	m.wantSigner(t, files, "OLD")
	home.Put(fssuite.Tree{"process": issued("NEW", future)})
	m.wantSigner(t, files, "NEW")
}

func TestMendedSettingsAreRead(t *testing.T) {
	for _, profile := range []string{"typo", "failing"} {
		m, home := newAccount(t, "AWS_PROFILE="+profile)
		files := New()
		wantFailure(t, statError(t, files), true, "profile")
		home.Put(fssuite.Tree{"config": "[profile " + profile + "]\naws_access_key_id = MENDED\naws_secret_access_key = s"})
		m.wantSigner(t, files, "MENDED")
	}
}

func TestInstanceWhoseRoleIsOutOfReach(t *testing.T) {
	m, _ := newAccount(t, onEC2)
	answer := func(suffix string, status int) {
		m.change(func() {
			m.first = func(w http.ResponseWriter, r *http.Request) bool {
				if path.Base(r.URL.Path) != suffix {
					return issue(w, r)
				}
				w.WriteHeader(status)
				return true
			}
		})
	}
	files := New()
	answer("security-credentials", http.StatusInternalServerError)
	wantFailure(t, statError(t, files), false, "500")
	answer("analyst", http.StatusForbidden)
	wantFailure(t, statError(t, files), true, "403")

	answer("security-credentials", http.StatusNotFound) // it has no role
	m.wantSigner(t, files, "")
	answer("", 0)
	m.wantSigner(t, files, "")
	c := files.(*store).current
	c.loaded = c.loaded.Add(-anonymousFor)
	m.wantSigner(t, files, "INSTANCE")
}

func TestEndpoints(t *testing.T) {
	wrong := closedURL()
	for _, c := range []struct{ config, variables string }{
		{"endpoint_url = $MOCK", "AWS_ENDPOINT_URL="},
		{"endpoint_url = " + wrong + "\nservices = s\n[services s]\ns3 =\n  endpoint_url = $MOCK", "AWS_ENDPOINT_URL="},
		{"services = s\n[services s]\ns3 =\n  endpoint_url = " + wrong, ""},
		{"", "AWS_ENDPOINT_URL_S3=$MOCK AWS_ENDPOINT_URL=" + wrong},
	} {
		m := newMock(t)
		m.URL = strings.Replace(m.URL, "127.0.0.1", "localhost", 1) // under an address, the library never names the bucket
		m.first = func(_ http.ResponseWriter, r *http.Request) bool {
			if "http://"+r.Host != m.URL {
				t.Errorf("asked for the host %s", r.Host)
			}
			return false
		}
		m.configure(t, fssuite.Tree{"config": "[default]\n" + c.config}, keys+" "+c.variables)
		m.wantSigner(t, New(), "ENV")
	}
}

func TestCABundle(t *testing.T) {
	m := newMock(t)
	server := httptest.NewUnstartedServer(m)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	bundle := fssuite.Tree{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}
	variables := keys + " AWS_ENDPOINT_URL=" + server.URL
	m.configure(t, bundle, variables)
	wantFailure(t, statError(t, New()), true, "AWS_CA_BUNDLE")
	m.configure(t, bundle, variables+" AWS_CA_BUNDLE=$HOME/.aws/ca.pem")
	f := fssuite.NewFolder(t, New(), "s3://bucket")
	f.Put(fssuite.Tree{"a": "over TLS"})
	f.Want(fssuite.Tree{"a": "over TLS"})
}
