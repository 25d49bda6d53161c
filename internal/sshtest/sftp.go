package sshtest

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/charmap"
)

// EncodeEBCDIC converts ISO8859-1 bytes to IBM-1047 with the newline of z/OS UNIX, 0x15.
func EncodeEBCDIC(text string) string {
	encoded := []byte(text)
	for index, code := range encoded {
		encoded[index], _ = charmap.CodePage1047.EncodeRune(swapNewline(rune(code)))
	}
	return string(encoded)
}

// DecodeEBCDIC is the inverse of EncodeEBCDIC.
func DecodeEBCDIC(content string) string {
	decoded := []byte(content)
	for index, code := range decoded {
		decoded[index] = byte(swapNewline(charmap.CodePage1047.DecodeByte(code)))
	}
	return string(decoded)
}

func swapNewline(character rune) rune {
	if character == '\n' || character == 0x85 {
		return '\n' + 0x85 - character
	}
	return character
}

// sftpHandler implements the requests that the provider sends.
type sftpHandler struct{ *Server }

func (s *Server) serveSFTP(channel ssh.Channel) {
	defer channel.Close()
	if s.options.IsPasswordExpired {
		return
	}
	handler := sftpHandler{s}
	_ = sftp.NewRequestServer(channel, sftp.Handlers{FileGet: handler, FilePut: handler, FileCmd: handler, FileList: handler}).Serve()
}

func (h sftpHandler) runRequest(kind, name string, execute func() error) error {
	err := h.runOperation(h.ctx, Operation{kind, name}, execute)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOENT):
		return sftp.ErrSSHFxNoSuchFile
	case errors.Is(err, syscall.EACCES):
		return sftp.ErrSSHFxPermissionDenied
	default:
		// OpenSSH gives no reason either.
		return sftp.ErrSSHFxFailure
	}
}

func (h sftpHandler) isConverted(file File) bool {
	return h.options.ConvertsSFTP && strings.HasPrefix(file.Tag, "t ") && !strings.HasPrefix(file.Tag, "t IBM-")
}

func (h sftpHandler) Fileread(request *sftp.Request) (io.ReaderAt, error) {
	var file File
	err := h.runRequest("Get", request.Filepath, func() (err error) {
		file, err = h.readFile(request.Filepath)
		return err
	})
	if h.isConverted(file) {
		file.Content = EncodeEBCDIC(file.Content)
	}
	return strings.NewReader(file.Content), err
}

func (h sftpHandler) Filewrite(request *sftp.Request) (io.WriterAt, error) {
	err := h.runRequest("Put", request.Filepath, func() error { return h.truncateFile(request.Filepath) })
	return sftpWriter{h, request.Filepath}, err
}

type sftpWriter struct {
	sftpHandler
	name string
}

func (w sftpWriter) WriteAt(data []byte, offset int64) (int, error) {
	return len(data), w.runRequest("Write", w.name, func() error {
		return w.updateFile(w.name, func(file *File) {
			written := string(data)
			if w.isConverted(*file) {
				written = DecodeEBCDIC(written)
			}
			content := make([]byte, max(len(file.Content), int(offset)+len(data)))
			copy(content, file.Content)
			copy(content[offset:], written)
			file.Content = string(content)
		})
	})
}

func (sftpHandler) Filecmd(*sftp.Request) error { return sftp.ErrSSHFxOpUnsupported }

func (h sftpHandler) Filelist(request *sftp.Request) (sftp.ListerAt, error) {
	return h.statRequest("Stat", request.Filepath)
}

func (h sftpHandler) Lstat(request *sftp.Request) (sftp.ListerAt, error) {
	return h.statRequest("Lstat", request.Filepath)
}

func (h sftpHandler) statRequest(kind, name string) (sftp.ListerAt, error) {
	var result statResult
	err := h.runRequest(kind, name, func() (err error) {
		result.info, err = h.statFile(name, kind == "Stat")
		return err
	})
	return result, err
}

func (h sftpHandler) RealPath(name string) (string, error) {
	if !path.IsAbs(name) {
		name = path.Join(HomeDirectory, name)
	}
	return h.resolveLink(name), h.runRequest("RealPath", name, func() error { return nil })
}

type statResult struct{ info fs.FileInfo }

func (r statResult) ListAt(infos []fs.FileInfo, _ int64) (int, error) {
	infos[0] = r.info
	return 1, io.EOF
}
