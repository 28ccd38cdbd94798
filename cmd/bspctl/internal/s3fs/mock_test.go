package s3fs

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
)

// mock is an S3 server with one bucket, named "bucket". Set its fields before use, or through change.
type mock struct {
	*httptest.Server
	mutex sync.Mutex
	// region is the bucket's. Requests signed for another are turned away.
	region string
	// only is the prefix to which a policy of the usual form confines all requests, if any.
	only string
	// first sees each request before S3 does, and says whether it has answered it.
	first   func(http.ResponseWriter, *http.Request) bool
	objects map[string]string
	uploads map[string]map[int]string
	// signer is the key ID of the last request.
	signer string
}

func newMock(t *testing.T) *mock {
	m := &mock{region: "us-east-1", objects: map[string]string{"file": "text"}, uploads: map[string]map[int]string{}}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *mock) change(do func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	do()
}

const keys = "AWS_ACCESS_KEY_ID=ENV AWS_SECRET_ACCESS_KEY=hunter2"

// configure replaces all AWS settings with the files of ~/.aws and with VARIABLE=value pairs, of which an empty one
// unsets. In both, $MOCK is the mock's URL. Each service is named, since those that issue credentials ignore AWS_ENDPOINT_URL.
func (m *mock) configure(t *testing.T, files fssuite.Tree, variables string) fssuite.Folder {
	var pairs []string
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			pairs = append(pairs, name+"=")
		}
	}
	home := t.TempDir()
	expand := strings.NewReplacer("$MOCK", m.URL, "$HOME", home).Replace
	for _, pair := range append(pairs, strings.Fields(expand(`HOME=$HOME AWS_MAX_ATTEMPTS=1
		AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=$MOCK AWS_ENDPOINT_URL=$MOCK
		AWS_ENDPOINT_URL_STS=$MOCK/sts AWS_ENDPOINT_URL_SSO=$MOCK/sso AWS_ENDPOINT_URL_SSO_OIDC=$MOCK/oidc `+variables))...) {
		name, value, _ := strings.Cut(pair, "=")
		if t.Setenv(name, value); value == "" {
			os.Unsetenv(name)
		}
	}
	folder := fssuite.Folder{T: t, FS: storage.Local{}, URL: home + "/.aws"}
	for name, text := range files {
		folder.Put(fssuite.Tree{name: expand(text)})
	}
	return folder
}

var signature = regexp.MustCompile(`Credential=([^/]*)/\d+/([^/]*)/`)

// signedBy returns the key ID and the region of a request's signature.
func signedBy(r *http.Request) (id, region string) {
	if match := signature.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func tag(content string) string { return fmt.Sprintf(`"%x"`, md5.Sum([]byte(content))) }

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.first != nil && m.first(w, r) {
		return
	}
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	var region string
	m.signer, region = signedBy(r)
	query := r.URL.Query()
	if bucket == "bucket" && key == "" && r.Method == http.MethodHead {
		w.Header().Set("X-Amz-Bucket-Region", m.region)
	}
	switch {
	case bucket != "bucket":
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case region != "" && region != m.region:
		refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
	case !strings.HasPrefix(cmp.Or(key, query.Get("prefix")), m.only), query.Has("uploads") && key == "":
		refuse(w, http.StatusForbidden, "AccessDenied")
	case key == "":
		m.list(w, query)
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		if content, found := m.find(w, key); found {
			w.Header().Set("ETag", tag(content))
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	case r.Method == http.MethodPut:
		m.put(w, r, key)
	case query.Has("uploads"):
		id := strconv.Itoa(len(m.uploads))
		m.uploads[id] = map[int]string{}
		fmt.Fprintf(w, "<R><UploadId>%s</UploadId></R>", id)
	case r.Method == http.MethodPost:
		var done struct{ Part []struct{ PartNumber int } }
		_ = xml.NewDecoder(r.Body).Decode(&done) // with no parts, the object is empty
		m.objects[key] = ""
		for _, part := range done.Part {
			m.objects[key] += m.uploads[query.Get("uploadId")][part.PartNumber]
		}
		fmt.Fprint(w, "<R/>")
	case query.Has("uploadId"):
		m.uploads[query.Get("uploadId")] = nil
	default:
		delete(m.objects, key)
	}
}

func (m *mock) find(w http.ResponseWriter, key string) (string, bool) {
	content, found := m.objects[key]
	if !found && m.only != "" {
		refuse(w, http.StatusForbidden, "AccessDenied")
	} else if !found {
		refuse(w, http.StatusNotFound, "NoSuchKey")
	}
	return content, found
}

// put is as strict as the stores that know only Content-MD5.
func (m *mock) put(w http.ResponseWriter, r *http.Request, key string) {
	body, _ := io.ReadAll(r.Body) // a short body fails the checksum
	content, sum := string(body), md5.Sum(body)
	if source, _ := url.QueryUnescape(r.Header.Get("X-Amz-Copy-Source")); source != "" {
		var found bool
		if content, found = m.find(w, strings.TrimPrefix(source, "bucket/")); !found {
			return
		}
		defer fmt.Fprint(w, "<CopyObjectResult/>")
	} else if r.Header.Get("Content-MD5") != base64.StdEncoding.EncodeToString(sum[:]) ||
		r.Header.Get("X-Amz-Checksum-Crc32")+r.Header.Get("X-Amz-Trailer") != "" {
		refuse(w, http.StatusBadRequest, "BadDigest")
		return
	}
	if number, err := strconv.Atoi(r.URL.Query().Get("partNumber")); err == nil {
		m.uploads[r.URL.Query().Get("uploadId")][number] = content
	} else {
		m.objects[key] = content
	}
}

// list answers in pages of at most three, so that small folders take several.
func (m *mock) list(w http.ResponseWriter, query url.Values) {
	prefix, last := query.Get("prefix"), query.Get("continuation-token")
	room, _ := strconv.Atoi(cmp.Or(query.Get("max-keys"), "3"))
	fmt.Fprint(w, "<R><EncodingType>url</EncodingType>")
	defer fmt.Fprint(w, "</R>")
	for _, key := range slices.Sorted(maps.Keys(m.objects)) {
		rest, below := strings.CutPrefix(key, prefix)
		name := prefix + strings.SplitAfter(rest, "/")[0]
		escaped := url.QueryEscape(name)
		switch {
		case !below || name <= last:
			continue
		case room == 0:
			fmt.Fprint(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>")
			_ = xml.EscapeText(w, []byte(last)) // the client reports a broken answer
			fmt.Fprint(w, "</NextContinuationToken>")
			return
		case strings.Contains(rest, "/"):
			fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", escaped)
		default:
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag></Contents>", escaped, len(m.objects[key]), tag(m.objects[key]))
		}
		last, room = name, room-1
	}
}
