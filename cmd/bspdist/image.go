package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// The master runs as one user and jobs as another, who can read no key. examples/kubernetes names them too.
const (
	imageUsers = "root:x:0:0::/:/sbin/nologin\n" +
		"lockstep:x:7400:7400::/nonexistent:/sbin/nologin\n" +
		"lockstep-worker:x:7401:7401::/nonexistent:/sbin/nologin\n"
	imageGroups = "root:x:0:\nlockstep:x:7400:\nlockstep-worker:x:7401:\n"
)

type object = map[string]any

// image returns a container image that has bspctl and no operating system. The archive is an OCI image layout, and
// also has the manifest.json that docker load reads.
func (r *release) image(arch string, binary []byte) ([]byte, error) {
	contents := tree{
		"usr/bin/bspctl":                    executable(binary),
		"usr/share/doc/lockstep/LICENSE":    r.source["LICENSE"],
		"etc/passwd":                        plain([]byte(imageUsers)),
		"etc/group":                         plain([]byte(imageGroups)),
		"etc/ssl/certs/ca-certificates.crt": plain(publicRoots()),
		"tmp/":                              {mode: 0o1777},
	}
	unpacked := sha256.New()
	layer, err := contents.pack("", r.time)
	if err := errors.Join(err, contents.write(unpacked, "", r.time)); err != nil {
		return nil, err
	}

	files, name := tree{"oci-layout": asJSON(object{"imageLayoutVersion": "1.0.0"})}, "lockstep:"+r.version
	blob := func(kind string, f file) (descriptor object, path string) {
		sum := fmt.Sprintf("%x", sha256.Sum256(f.content))
		path = "blobs/sha256/" + sum
		files[path] = f
		return object{"mediaType": "application/vnd.oci.image." + kind, "digest": "sha256:" + sum, "size": len(f.content)}, path
	}
	layerBlob, layerPath := blob("layer.v1.tar+gzip", plain(layer))
	config, configPath := blob("config.v1+json", asJSON(object{
		"created": r.time.UTC().Format(time.RFC3339), "os": "linux", "architecture": arch,
		"rootfs": object{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", unpacked.Sum(nil))}},
		"config": object{
			"Entrypoint": []string{"/usr/bin/bspctl"}, "User": "7400:7400", "WorkingDir": "/",
			// On HDFS, masters and grooms work in the same private folders.
			"Env":    []string{"PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=/tmp", "HADOOP_USER_NAME=lockstep"},
			"Labels": object{"org.opencontainers.image.version": r.version},
		},
	}))
	manifest, _ := blob("manifest.v1+json", asJSON(object{
		"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": config, "layers": []object{layerBlob},
	}))
	manifest["platform"] = object{"os": "linux", "architecture": arch}
	manifest["annotations"] = object{"org.opencontainers.image.ref.name": r.version, "io.containerd.image.name": "docker.io/library/" + name}
	files["index.json"] = asJSON(object{"schemaVersion": 2, "manifests": []object{manifest}})
	files["manifest.json"] = asJSON([]object{{"Config": configPath, "RepoTags": []string{name}, "Layers": []string{layerPath}}})
	var archive bytes.Buffer
	err = files.write(&archive, "", r.time)
	return archive.Bytes(), err
}

// publicRoots returns the authorities that Mozilla trusts, without which nothing could reach S3 over HTTPS.
func publicRoots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil { // A file of certificates cannot say that one is trusted only in part.
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func asJSON(value any) file {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // It holds only strings, numbers, lists and maps.
	}
	return plain(text)
}
