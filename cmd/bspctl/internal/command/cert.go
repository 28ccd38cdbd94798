package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/config"
	"github.com/lockstep-bsp/lockstep/bsp/private/creds"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/authority"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/daemon"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newCert() *cobra.Command {
	return newParent("cert", "Make, renew and revoke a cluster's certificates",
		newCertAuthority(), newCertIssue(), newCertList(), newCertRenew(), newCertRevoke())
}

func declareAuthority(cmd *cobra.Command) *authority.File {
	return (*authority.File)(cmd.Flags().String("authority", "authority.pem", "the authority's `FILE`"))
}

func declareLife(cmd *cobra.Command) func() time.Duration {
	days := 365
	declareWhole(cmd.Flags(), &days, "days", 1, 7300, "it is valid for `N` days")
	return func() time.Duration { return time.Duration(days) * 24 * time.Hour }
}

func newCertAuthority() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "authority",
		Short: "Make the authority of a new cluster",
		Long: `Make the authority of a new cluster. Whoever has its file can become anyone in the cluster. Only the cert
commands need it, so keep it off the cluster's machines.`,
		Example: "  bspctl cert authority",
		Args:    takes(),
	}
	signer := declareAuthority(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		err := signer.Create()
		if err == nil {
			tell(cmd, "Wrote %s. Keep it secret, and off the cluster's machines.", *signer)
		}
		return err
	}
	return cmd
}

func newCertIssue() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "issue ROLE NAME",
		Short: "Make the credential of a master, a groom, a pool of grooms, a user or an admin",
		Long: `Make a credential: one file with a new key, its certificate and the authority's.

ROLE is master, groom, pool, user, or admin for a user who may also operate the cluster and act on anyone's job.
Any number of grooms can start from a pool's credential, and each takes a name of its own.
With --masters, a user or an admin also gets a profile for --cluster, beside the credential.`,
		Example: `  bspctl cert issue master m1
  bspctl cert issue pool spot
  bspctl cert issue user analyst --masters 10.0.0.1:7400,10.0.0.2:7400,10.0.0.3:7400`,
		Args: takes("ROLE", "NAME"),
	}
	signer, life := declareAuthority(cmd), declareLife(cmd)
	output := cmd.Flags().String("output", "", "the `FILE` to write (default NAME.pem)")
	masters := cmd.Flags().StringSlice("masters", nil, "also write a profile with these `ADDRESSES`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		holder := creds.Identity{Role: creds.Role(args[0]), Name: args[1]}
		if err := checkHolder(holder, *masters); err != nil {
			return usageError{err}
		}
		path := cmp.Or(*output, holder.Name+".pem")
		files := []string{path}
		if len(*masters) > 0 {
			files = append(files, strings.TrimSuffix(path, ".pem")+".toml")
		}
		for _, file := range files {
			if _, err := os.Lstat(file); err == nil {
				return fmt.Errorf("%s already exists; choose another --output, or use bspctl cert renew", file)
			}
		}
		issued, err := signer.Issue(holder.Role, holder.Name, life(), path)
		if err == nil && len(*masters) > 0 {
			profile := client.Profile{Masters: *masters, Credential: filepath.Base(path)}
			err = writeWhole(cmd.Context(), files[1], false, func(w io.Writer) error {
				_, err := w.Write(config.Format("A profile for bspctl --cluster. Keep the credential beside it.", profile))
				return err
			})
		}
		if err == nil {
			tellIssued(cmd, strings.Join(files, " and "), issued)
		}
		return err
	}
	return cmd
}

func checkHolder(holder creds.Identity, masters []string) error {
	if err := creds.CheckHolder(holder.Role, holder.Name); err != nil {
		return err
	}
	if len(masters) > 0 && !holder.Is(creds.User, creds.Admin) {
		return fmt.Errorf("--masters makes a profile, which a %s has no use for", holder.Role)
	}
	return daemon.CleanAddresses("masters", masters...)
}

func tellIssued(cmd *cobra.Command, files string, issued authority.Issued) {
	tell(cmd, "Wrote %s for %s %s, valid until %s, with serial %s.",
		files, issued.Role, issued.Name, issued.Expires.Format(time.DateOnly), issued.Serial)
}

func newCertList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List what the authority has issued", Example: "  bspctl cert list", Args: takes()}
	signer := declareAuthority(cmd)
	declareJSON(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all, err := signer.List()
		if err != nil {
			return err
		}
		table := display.NewTable("ROLE", "NAME", "EXPIRES", "SERIAL")
		for _, issued := range all {
			table.Row(issued.Role, issued.Name, issued.Expires.Format(time.DateOnly), issued.Serial)
		}
		return show(cmd, list(all), table.String())
	}
	return cmd
}

func newCertRenew() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "renew FILE",
		Short: "Replace a credential, expired or not, with a new one for the same holder",
		Long: `Replace a credential, expired or not, with a new key and certificate for the same holder.
A daemon reads it at its next start. Copies of the old one work until they expire or are revoked.`,
		Example: "  bspctl cert renew m1.pem",
		Args:    takes("FILE"),
	}
	signer, life := declareAuthority(cmd), declareLife(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		issued, old, err := signer.Renew(args[0], life())
		if err == nil {
			tellIssued(cmd, args[0], issued)
			tell(cmd, "Once it is in use, end the old one with: bspctl cert revoke %s", old)
		}
		return err
	}
	return cmd
}

func newCertRevoke() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke FILE|SERIAL",
		Short: "Make the cluster refuse a certificate for good",
		Long: `Make the cluster refuse a certificate for good. Name the credential's file, or the serial that cert list shows.
It takes an admin's profile, and not the authority. Revoking a pool's certificate ends all its grooms.`,
		Example: "  bspctl cert revoke analyst.pem --cluster admin.toml",
		Args:    takes("FILE or SERIAL"),
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		serial, err := serialOf(args[0])
		if err != nil {
			return err
		}
		if _, err := protocol.Revoke.Call(cmd.Context(), (*remote.Cluster)(c), serial); err != nil {
			return err
		}
		tell(cmd, "Revoked the certificate with serial %s.", serial)
		return nil
	})
}

// serialOf reads a credential's file, or a serial as cert list or OpenSSL prints it.
func serialOf(typed string) (string, error) {
	text, err := os.ReadFile(typed)
	if errors.Is(err, fs.ErrNotExist) {
		// Serials are 159 random bits. The cluster cannot tell a shortened one, which would revoke nothing.
		if serial, ok := new(big.Int).SetString(strings.ReplaceAll(typed, ":", ""), 16); ok && serial.Sign() > 0 && serial.BitLen() > 128 {
			return serial.Text(16), nil
		}
		return "", usagef("%q is neither a file nor a whole serial; bspctl cert list shows the serials", typed)
	} else if err != nil {
		return "", err
	}
	holder, err := creds.Describe(text)
	if err != nil {
		return "", fmt.Errorf("%s: %w", typed, err)
	}
	return holder.Serial, nil
}
