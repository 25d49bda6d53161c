package remote

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/pkg/sftp"
)

// MaxFileSize is the size limit of ReadFile.
const MaxFileSize = 1 << 20

// maxReadAttempts limits the reads of a file that changes while it is read.
const maxReadAttempts = 3

// ErrConflict is the cause of an error after another process changed a file.
var ErrConflict = errors.New("another process changed the file concurrently")

// File is the content and the attributes of a file at the time of a read.
type File struct {
	// Path is the target of a symbolic link.
	Path    string
	Exists  bool
	Content []byte
	Attributes
	// IsZOS reports whether the file is on z/OS UNIX.
	IsZOS bool
}

// Attributes are what a replacement of a file preserves.
type Attributes struct {
	Mode     fs.FileMode
	UID, GID uint32
	Tag      Tag
}

// SelectEncoding returns configured if it is set, else the code set of the tag, else the system's default.
func (f File) SelectEncoding(configured Encoding) (Encoding, error) {
	switch {
	case configured != "":
		return configured, nil
	case !f.IsZOS:
		return UTF8, nil
	case !f.Exists:
		return "", errors.New("the file does not exist, and a new file on z/OS has no default encoding")
	case f.Tag.CodeSet == "" || f.Tag.CodeSet == binaryCodeSet:
		return IBM1047, nil
	}
	encoding, err := ParseEncoding(f.Tag.CodeSet)
	if err != nil {
		return "", fmt.Errorf("the file is tagged with the unsupported code set %s: %w", f.Tag.CodeSet, err)
	}
	return encoding, nil
}

// callSFTP runs operation within operationTimeout, and translates its error.
func callSFTP[T any](ctx context.Context, host *Host, operation func(*sftp.Client) (T, error)) (T, error) {
	var zero T
	open, err := host.getConnection(ctx)
	if err != nil {
		return zero, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, operationTimeout, fmt.Errorf("SFTP %w after %s", ErrTimeout, operationTimeout))
	defer cancel()
	value, err := runUntilDone(ctx, func() (T, error) { return operation(open.files) })
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	status, isStatus := errors.AsType[*sftp.StatusError](err)
	switch {
	case isStatus && status.FxCode() == sftp.ErrSSHFxFailure:
		return zero, fmt.Errorf("the SFTP server reported a general failure, as it does if the file system is full or read-only, or a quota is exceeded (%w)", err)
	case err == nil || isStatus || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return value, err
	case errors.Is(err, ErrTimeout):
		open.closeClient()
		return zero, err
	case ctx.Err() != nil:
		return zero, err
	default:
		open.closeClient()
		return zero, fmt.Errorf("%w (%w)", ErrConnectionLost, err)
	}
}

func (h *Host) statPath(ctx context.Context, path string) (fs.FileInfo, error) {
	return callSFTP(ctx, h, func(files *sftp.Client) (fs.FileInfo, error) { return files.Stat(path) })
}

// ResolvePath returns the absolute path of path without symbolic links. "." is the user's home directory.
func (h *Host) ResolvePath(ctx context.Context, path string) (string, error) {
	return callSFTP(ctx, h, func(files *sftp.Client) (string, error) { return files.RealPath(path) })
}

// HasFile reports whether path exists. It needs no permission on the file itself.
func (h *Host) HasFile(ctx context.Context, path string) (bool, error) {
	_, err := h.statPath(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return err == nil, nil
}

// CheckDirectory returns an error unless path is a directory.
func (h *Host) CheckDirectory(ctx context.Context, path string) error {
	info, err := h.statPath(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the directory %s does not exist on %s", path, h.Address)
	case err != nil:
		return fmt.Errorf("cannot read the directory %s: %w", path, err)
	case !info.IsDir():
		return fmt.Errorf("%s on %s is not a directory", path, h.Address)
	}
	return nil
}

// ReadFile returns the unconverted bytes of the regular file at path. A missing file is not an error.
func (h *Host) ReadFile(ctx context.Context, path string) (File, error) {
	open, err := h.getConnection(ctx)
	if err != nil {
		return File{}, err
	}
	for attempt := 1; ; attempt++ {
		file := File{Path: path, IsZOS: open.isZOS}
		err := h.loadFile(ctx, &file)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, ErrConflict) || attempt == maxReadAttempts {
			return File{}, fmt.Errorf("cannot read %s: %w", path, err)
		}
	}
}

func (h *Host) loadFile(ctx context.Context, file *File) error {
	info, err := callSFTP(ctx, h, func(files *sftp.Client) (fs.FileInfo, error) { return files.Lstat(file.Path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		info, err = h.followLink(ctx, file)
	}
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() > MaxFileSize:
		return errors.New("it is larger than the limit of 1 MiB")
	}
	file.Exists, file.Attributes = true, getAttributes(info)
	file.Content, err = h.readBytes(ctx, file.Path, info.Size())
	if err != nil {
		return err
	}
	if file.IsZOS {
		return h.verifyZOSContent(ctx, file)
	}
	// Only z/OS converts SFTP data, so other systems skip the cksum process.
	if int64(len(file.Content)) != info.Size() {
		return ErrConflict
	}
	return nil
}

func (h *Host) followLink(ctx context.Context, file *File) (fs.FileInfo, error) {
	info, err := h.statPath(ctx, file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it is a symbolic link whose target does not exist")
	}
	if err != nil {
		return nil, err
	}
	file.Path, err = h.ResolvePath(ctx, file.Path)
	return info, err
}

func getAttributes(info fs.FileInfo) Attributes {
	attributes := Attributes{Mode: info.Mode()}
	if stat, ok := info.Sys().(*sftp.FileStat); ok {
		attributes.UID, attributes.GID = stat.UID, stat.GID
	}
	return attributes
}

// readBytes reads at most one byte more than expectedSize, so that the caller can detect a file that grew.
func (h *Host) readBytes(ctx context.Context, path string, expectedSize int64) ([]byte, error) {
	return callSFTP(ctx, h, func(files *sftp.Client) ([]byte, error) {
		handle, err := files.Open(path)
		if err != nil {
			return nil, err
		}
		// The result does not depend on the close, so its round trip is not awaited.
		defer func() { go handle.Close() }()
		content := make([]byte, expectedSize+1)
		size, err := handle.ReadAt(content, 0)
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return content[:size], err
	})
}

// inspectFile returns the checksum of the file at path and, on z/OS, its tag.
func (h *Host) inspectFile(ctx context.Context, path string, isZOS bool) (Checksum, Tag, error) {
	if !isZOS {
		output, err := h.RunScript(ctx, formatScript("cksum %s", path))
		return parseChecksum(output), Tag{}, err
	}
	output, err := h.RunScript(ctx, formatScript("cksum %s && chtag -p %[1]s", path))
	if err != nil {
		return "", Tag{}, err
	}
	tag, err := parseTag(output[strings.LastIndexByte(output, '\n')+1:])
	return parseChecksum(output), tag, err
}

// verifyZOSContent reads the tag, and reads the content again with od if SFTP converted it, as it does under _BPXK_AUTOCVT=ON.
func (h *Host) verifyZOSContent(ctx context.Context, file *File) error {
	checksum, tag, err := h.inspectFile(ctx, file.Path, true)
	file.Tag = tag
	if err != nil || checksum == ComputeChecksum(file.Content) {
		return err
	}
	// The output of od is the file's content, so no error may quote it.
	dump, err := h.RunScript(ctx, formatScript("od -An -v -tx1 %s || { echo; echo od failed; false; }", file.Path))
	if err != nil {
		return fmt.Errorf("SFTP returned other bytes than cksum reports, and od cannot read the file: %w", err)
	}
	file.Content, err = hex.DecodeString(strings.Join(strings.Fields(dump), ""))
	if err != nil || checksum != ComputeChecksum(file.Content) {
		return fmt.Errorf("neither SFTP nor od returned the bytes that cksum reports: the host converts both, or %w", ErrConflict)
	}
	return nil
}

// writeBytes replaces the content of the file at path, or creates it. It is not atomic.
func (h *Host) writeBytes(ctx context.Context, path string, content []byte) error {
	_, err := callSFTP(ctx, h, func(files *sftp.Client) (int, error) {
		handle, err := files.OpenFile(path, writeFlags)
		if err != nil {
			return 0, err
		}
		size, err := handle.Write(content)
		closeError := handle.Close()
		if err != nil {
			return 0, err
		}
		return size, closeError
	})
	return err
}

// RemoveFiles removes the files at paths. A missing file is not an error.
func (h *Host) RemoveFiles(ctx context.Context, paths ...string) error {
	_, err := h.RunScript(ctx, formatScript("rm -f"+strings.Repeat(" %s", len(paths)), paths...))
	if err != nil {
		return fmt.Errorf("cannot remove %s: %w", strings.Join(paths, ", "), err)
	}
	return nil
}

// CreatePrivateDirectory creates the directory at path, if it is missing, and makes it accessible only to its owner.
func (h *Host) CreatePrivateDirectory(ctx context.Context, path string) error {
	_, err := h.RunScript(ctx, formatScript("mkdir -p %s && chmod 700 %[1]s", path))
	if err != nil {
		return fmt.Errorf("cannot create the directory %s: %w", path, err)
	}
	return nil
}
