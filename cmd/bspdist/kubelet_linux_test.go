package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// pod is the part of a Pod that the kubelet below heeds.
type pod struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec struct {
		Hostname, Subdomain string
		SecurityContext     struct{ RunAsUser, RunAsGroup, FSGroup int }
		Containers          []container
		Volumes             []volume
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name      string
		ValueFrom struct{ FieldRef struct{ FieldPath string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	StartupProbe, LivenessProbe, ReadinessProbe *struct{ HTTPGet struct{ Path, Port string } }
	SecurityContext                             struct{ Capabilities struct{ Add []string } }
	VolumeMounts                                []struct{ Name, MountPath string }
}

type volume struct {
	Name              string
	ConfigMap, Secret *struct {
		Name, SecretName string
		DefaultMode      os.FileMode
	}
	PersistentVolumeClaim *struct{ ClaimName string }
}

// get returns an object, or a list of them, from the API server.
func get[T any](m machine, what string) (value T) {
	must.Get(0, json.Unmarshal([]byte(m.sh("kubectl -n lockstep get -o json "+what)), &value))
	return value
}

// kubelet stands in for the real one. It runs a pod as a process in the image's files, which are read-only.
type kubelet struct {
	machine
	image   struct{ Entrypoint, Env []string }
	running map[string]*process
	started int
}

type process struct {
	pod
	*exec.Cmd
	ip, hosts string
}

func newKubelet(m machine) *kubelet {
	k := &kubelet{machine: m, running: map[string]*process{}}
	m.write("image.tar", string(must.Get(sample().image(runtime.GOARCH, must.Get(os.ReadFile(m.path("bin/bspctl")))))))
	var manifest []struct {
		Config string
		Layers []string
	}
	must.Get(0, json.Unmarshal([]byte(m.sh("tar xOf image.tar manifest.json")), &manifest))
	must.Get(0, json.Unmarshal([]byte(m.sh(`tar xOf image.tar "$1"`, manifest[0].Config)), &struct{ Config any }{&k.image}))
	m.sh(`mkdir -p root/proc root/dev; tar xOf image.tar "$1" | tar xzC root; touch hosts root/etc/hosts
		ip link add pods address 02:00:00:00:00:fe up type bridge; ip address add 10.1.0.254/24 dev pods`, manifest[0].Layers[0])
	return k
}

// sync starts the pods that are not running, each at a new address, and waits until their probes pass.
func (k *kubelet) sync() {
	for _, p := range get[struct{ Items []pod }](k.machine, "pods").Items {
		if k.running[p.Metadata.Name] == nil {
			k.run(p)
		}
	}
	for _, p := range k.running {
		c := p.Spec.Containers[0]
		for _, probe := range []*struct{ HTTPGet struct{ Path, Port string } }{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
			for _, port := range c.Ports {
				if probe != nil && port.Name == probe.HTTPGet.Port {
					k.awaitOK(fmt.Sprintf("http://%s:%d%s", p.ip, port.ContainerPort, probe.HTTPGet.Path))
				}
			}
		}
	}
}

func (k *kubelet) awaitOK(url string) {
	client := http.Client{Transport: new(http.Transport)} // It heeds no proxy.
	bspctltest.Await(k, url, func() bool {
		response, err := client.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (k *kubelet) run(p pod) {
	k.started++
	name, c, user := p.Metadata.Name, p.Spec.Containers[0], p.Spec.SecurityContext
	started := &process{pod: p, ip: fmt.Sprint("10.1.0.", k.started)}
	k.running[name] = started
	k.publish(started)
	network := fmt.Sprint("pod", k.started)
	k.sh(`ip netns add $1; ip link add $1 master pods up type veth peer name eth0 netns $1
		ip -n $1 link set lo up; ip -n $1 address add $2/24 dev eth0; ip -n $1 link set eth0 up`, network, started.ip)

	script := "hostname " + name + "; mount --bind -o ro root root; mount --bind hosts root/etc/hosts; mount --bind /proc root/proc; mount --rbind /dev root/dev"
	for _, mount := range c.VolumeMounts {
		v := p.Spec.Volumes[slices.IndexFunc(p.Spec.Volumes, func(v volume) bool { return v.Name == mount.Name })]
		must.Get(0, os.MkdirAll(k.path("root", mount.MountPath), 0o755))
		script += fmt.Sprintf("; mount --bind %s root%s", k.provide(p, v), mount.MountPath)
	}
	capabilities := "-all,+sys_chroot"
	if user.RunAsUser != 0 { // These go when chroot has changed the user.
		capabilities += ",+setuid,+setgid"
	}
	for _, capability := range c.SecurityContext.Capabilities.Add {
		capabilities += ",+" + strings.ToLower(capability)
	}
	args := slices.Concat(k.image.Entrypoint, c.Args)
	for _, variable := range c.Env {
		value := map[string]string{"metadata.name": name, "status.podIP": started.ip}[variable.ValueFrom.FieldRef.FieldPath]
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$("+variable.Name+")", value)
		}
	}
	started.Cmd = k.start(name, `exec "$@"`, slices.Concat(
		[]string{"ip", "netns", "exec", network, "unshare", "--uts", "sh", "-ec", script + `; exec "$@"`, "sh"},
		[]string{"setpriv", "--no-new-privs", "--bounding-set=" + capabilities, "env", "-i"}, k.image.Env,
		[]string{must.Get(exec.LookPath("chroot")), fmt.Sprintf("--userspec=%d:%d", user.RunAsUser, user.RunAsGroup), fmt.Sprint("--groups=", user.FSGroup), "root"},
		args)...)
}

// publish gives a pod the name that cluster DNS would, if a service of its subdomain has it before it is ready.
func (k *kubelet) publish(p *process) {
	if p.Spec.Subdomain == "" {
		return
	}
	service := get[struct {
		Spec struct {
			ClusterIP                string
			PublishNotReadyAddresses bool
			Selector                 map[string]string
		}
	}](k.machine, "service "+p.Spec.Subdomain).Spec
	labels := maps.Clone(p.Metadata.Labels)
	if maps.Copy(labels, service.Selector); service.ClusterIP == "None" && service.PublishNotReadyAddresses && maps.Equal(labels, p.Metadata.Labels) {
		p.hosts = fmt.Sprintf("%s %s.%s.lockstep.svc\n", p.ip, p.Spec.Hostname, p.Spec.Subdomain)
	}
	var hosts strings.Builder
	for _, p := range k.running {
		hosts.WriteString(p.hosts)
	}
	k.write("hosts", hosts.String())
}

// provide returns the folder of a volume, with the owners and modes that Kubernetes gives.
func (k *kubelet) provide(p pod, v volume) string {
	dir, group := "volumes/"+p.Metadata.Name+"/"+v.Name, p.Spec.SecurityContext.FSGroup
	fill := func(name, content string, mode os.FileMode) {
		if group != 0 {
			mode |= 0o440
		}
		k.write(dir+"/"+name, content)
		k.sh(`chgrp $1 $3; chmod $2 $3`, fmt.Sprint(group), fmt.Sprintf("%o", uint32(mode)), dir+"/"+name)
	}
	switch {
	case v.ConfigMap != nil:
		for name, text := range get[struct{ Data map[string]string }](k.machine, "configmap "+v.ConfigMap.Name).Data {
			fill(name, text, v.ConfigMap.DefaultMode)
		}
	case v.Secret != nil:
		for name, text := range get[struct{ Data map[string][]byte }](k.machine, "secret "+v.Secret.SecretName).Data {
			fill(name, string(text), v.Secret.DefaultMode)
		}
	case v.PersistentVolumeClaim != nil:
		dir = "volumes/" + v.PersistentVolumeClaim.ClaimName
		k.sh(`test -d $2 || install -d -g $1 -m 2775 $2`, fmt.Sprint(group), dir)
	default:
		k.sh(`install -d -m 777 $1`, dir)
	}
	return dir
}

// stop ends a pod's process as the deletion of the pod would.
func (k *kubelet) stop(name string) {
	p := k.running[name]
	must.Get(0, p.Process.Signal(syscall.SIGTERM))
	if err := p.Wait(); err != nil {
		k.Fatalf("%s after SIGTERM: %v", name, err)
	}
	delete(k.running, name)
}
