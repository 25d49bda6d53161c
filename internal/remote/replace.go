package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const (
	writeFlags            = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	previousContentSuffix = ".old"
)

// The exit statuses of this file's scripts, above those of the utilities that they call.
const (
	exitConflict = 75
	exitReadOnly = 77
)

// ErrOwnerNotPreserved is the cause of an error if the user cannot give a copy the attributes of the original.
var ErrOwnerNotPreserved = errors.New("a copy of the file does not keep its owner, group and mode")

// Replacement is new content for a file. Stage does all that can fail for lack of space or permission, and Commit
// is one command on the host, so that a killed client leaves either the old or the new content.
type Replacement struct {
	// Original is the file as it was read. If it does not exist, its Mode and Tag apply to the new file.
	Original File
	Content  []byte
	// StagingPath must be in the directory of Original, unless IsInPlace is set.
	StagingPath string
	// IsInPlace overwrites the file instead of renaming the staged copy, which preserves any owner and needs no
	// write permission on the directory.
	IsInPlace bool
}

// ListTemporaryPaths returns the files that a failed Stage or Commit can leave.
func (r Replacement) ListTemporaryPaths() []string {
	return []string{r.StagingPath, r.StagingPath + previousContentSuffix}
}

// Stage writes and verifies the new content at StagingPath. It does not change the original file.
func (h *Host) Stage(ctx context.Context, replacement Replacement) error {
	err := h.writeStagedFile(ctx, replacement)
	if err == nil {
		err = h.verifyStagedFile(ctx, replacement)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", replacement.Original.Path, err)
	}
	return nil
}

func (h *Host) writeStagedFile(ctx context.Context, replacement Replacement) error {
	original, stagingPath := replacement.Original, replacement.StagingPath
	errReadOnly := fmt.Errorf("the file is read-only for ssh.username (mode %04o). Grant write permission on it", original.Mode.Perm())
	// A rename would replace a read-only file, and test -w succeeds for a superuser.
	if original.Exists && original.Mode&0o222 == 0 {
		return errReadOnly
	}

	script := formatScript("rm -f %s && umask 077 && touch %[1]s && ", stagingPath) + fmt.Sprintf("chmod %o %s", original.Mode.Perm(), Quote(stagingPath))
	if original.Exists {
		script = fmt.Sprintf("test -w %s || exit %d; ", Quote(original.Path), exitReadOnly) + formatCopyScript(original.Path, stagingPath)
	}
	if original.IsZOS {
		script += " && " + Tag{CodeSet: binaryCodeSet}.formatCommand(stagingPath)
	}
	_, err := h.RunScript(ctx, script)
	if hasExitStatus(err, exitReadOnly) {
		return errReadOnly
	}
	if err != nil {
		return err
	}
	err = h.writeBytes(ctx, stagingPath, replacement.Content)
	if err == nil && original.IsZOS {
		_, err = h.RunScript(ctx, original.Tag.formatCommand(stagingPath))
	}
	return err
}

// formatCopyScript uses cp, because SFTP cannot copy a tag or an access control list.
func formatCopyScript(sourcePath, targetPath string) string {
	return formatScript("rm -f %[2]s && cp -p %[1]s %[2]s", sourcePath, targetPath)
}

func (h *Host) verifyStagedFile(ctx context.Context, replacement Replacement) error {
	original := replacement.Original
	checksum, tag, err := h.inspectFile(ctx, replacement.StagingPath, original.IsZOS)
	switch {
	case err != nil:
		return err
	case checksum != ComputeChecksum(replacement.Content):
		return errors.New("cksum shows that the SFTP server stored other bytes than it received. It must transfer in binary mode")
	case original.Exists && tag != original.Tag:
		return errors.New("chtag did not give the copy the tag of the file")
	case replacement.IsInPlace || !original.Exists:
		return nil
	}
	info, err := h.statPath(ctx, replacement.StagingPath)
	if err != nil {
		return err
	}
	staged := getAttributes(info)
	staged.Tag = tag
	if staged != original.Attributes {
		return fmt.Errorf("%w (%d:%d, %04o)", ErrOwnerNotPreserved, original.UID, original.GID, original.Mode.Perm())
	}
	return nil
}

// Commit gives the file its staged content. It returns ErrConflict, and changes nothing, if the file differs from Original.
func (h *Host) Commit(ctx context.Context, replacement Replacement) error {
	original := replacement.Original
	script := formatScript("mv -f %s %s", replacement.StagingPath, original.Path)
	if replacement.IsInPlace && original.Exists {
		// A failed cp has truncated the file, so the same command writes the previous content back.
		script = formatScript("cp -p %[2]s %[3]s && { cp %[1]s %[2]s || { cp %[3]s %[2]s; false; }; } && rm -f %[1]s %[3]s",
			replacement.StagingPath, original.Path, replacement.StagingPath+previousContentSuffix)
	}
	if err := h.runIfUnchanged(ctx, original, script); err != nil {
		return fmt.Errorf("cannot replace %s: %w", original.Path, err)
	}
	return nil
}

// RemoveIfUnchanged removes file, or returns ErrConflict if its content has changed since it was read.
func (h *Host) RemoveIfUnchanged(ctx context.Context, file File) error {
	if err := h.runIfUnchanged(ctx, file, formatScript("rm -f %s", file.Path)); err != nil {
		return fmt.Errorf("cannot remove %s: %w", file.Path, err)
	}
	return nil
}

// runIfUnchanged compares and runs script in one command, which leaves another editor only milliseconds.
// It ignores cancellation, because an abandoned command could run after the caller's rollback.
func (h *Host) runIfUnchanged(ctx context.Context, file File, script string) error {
	condition := formatScript("test ! -e %s", file.Path)
	if file.Exists {
		condition = formatScript(`set -f; set -- $(cksum %s); test "$1 $2" = %s`, file.Path, string(ComputeChecksum(file.Content)))
	}
	_, err := h.RunScript(context.WithoutCancel(ctx), fmt.Sprintf("%s || exit %d; %s", condition, exitConflict, script))
	if hasExitStatus(err, exitConflict) {
		return ErrConflict
	}
	return err
}

// CopyFile copies file to targetPath with its attributes. It returns ErrConflict if file has changed since it was read.
func (h *Host) CopyFile(ctx context.Context, file File, targetPath string) error {
	if err := h.runIfUnchanged(ctx, file, formatCopyScript(file.Path, targetPath)); err != nil {
		return fmt.Errorf("cannot copy %s to %s: %w", file.Path, targetPath, err)
	}
	return nil
}

// WriteTextFile atomically creates or replaces the file at path with UTF-8 text.
func (h *Host) WriteTextFile(ctx context.Context, path, text string, mode fs.FileMode) error {
	isZOS, err := h.IsZOS(ctx)
	if err != nil {
		return err
	}
	file := File{Path: path, IsZOS: isZOS, Attributes: Attributes{Mode: mode, Tag: Tag{CodeSet: string(UTF8), IsText: true}}}
	stagingPath := path + ".tmp"
	err = h.Stage(ctx, Replacement{Original: file, Content: []byte(text), StagingPath: stagingPath})
	if err != nil {
		return errors.Join(err, h.RemoveFiles(context.WithoutCancel(ctx), stagingPath))
	}
	_, err = h.RunScript(context.WithoutCancel(ctx), formatScript("mv -f %s %s", stagingPath, path))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
