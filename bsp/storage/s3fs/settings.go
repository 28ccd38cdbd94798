package s3fs

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// settings is what the AWS environment variables and shared files say, the variables first.
type settings struct {
	endpoint *url.URL
	region   string
	// profile has the keys of the chosen profile, from both shared files.
	profile map[string]string
}

func loadSettings() (settings, error) {
	config, err := loadShared("AWS_CONFIG_FILE", "config")
	if err != nil {
		return settings{}, err
	}
	secrets, err := loadShared("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	if err != nil {
		return settings{}, err
	}
	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	sections := []*ini.Section{config.Section("profile " + name), secrets.Section(name)}
	if name == "default" {
		sections = append([]*ini.Section{config.Section(name)}, sections...)
	}
	s := settings{profile: map[string]string{}}
	for _, section := range sections {
		for _, key := range section.Keys() {
			s.profile[key.Name()] = key.Value()
		}
	}
	if name != "default" && len(s.profile) == 0 {
		return settings{}, fmt.Errorf("AWS_PROFILE names %q, which is not in the shared AWS files", name)
	}
	s.region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), s.profile["region"])
	s.endpoint, err = url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		nested(config.Section("services "+s.profile["services"]).Key("s3"), "endpoint_url"),
		s.profile["endpoint_url"], "https://s3.amazonaws.com"))
	if e := s.endpoint; err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" ||
		e.User != nil || e.RawQuery != "" || strings.Trim(e.Path, "/") != "" {
		// The value is not repeated, since it may hold a secret.
		return settings{}, errors.New("the S3 endpoint (AWS_ENDPOINT_URL, or endpoint_url in the AWS profile) " +
			"must look like https://HOST or http://HOST:PORT, with no user name or path")
	}
	return s, nil
}

// loadShared reads one of the files in ~/.aws. A missing file is empty.
func loadShared(variable, name string) (*ini.File, error) {
	path := os.Getenv(variable)
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ini.Empty(), nil
		}
		path = filepath.Join(home, ".aws", name)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, data)
	if err != nil { // its text quotes the bad line, which may be a secret
		return nil, fmt.Errorf("%s has a line that is neither [section] nor key = value", path)
	}
	return file, nil
}

// nested returns a setting from the indented lines below a key.
func nested(key *ini.Key, name string) string {
	for _, line := range key.NestedValues() {
		if k, value, _ := strings.Cut(line, "="); strings.TrimSpace(k) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
