package sshtest

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The identity of the SSH user.
const (
	UserID        = 1000
	GroupID       = 1000
	HomeDirectory = "/home/spark"
)

// File is an entry of a FileSystem.
type File struct {
	Content  string
	Mode     fs.FileMode
	UID, GID uint32
	// Tag is written as chtag -p prints it, such as "t ISO8859-1 T=on". "" is untagged.
	Tag string
	// LinkTarget is the absolute target of a symbolic link.
	LinkTarget string
}

// NewFile returns an untagged file of the SSH user with mode 0644.
func NewFile(content string) File {
	return File{Content: content, Mode: 0o644, UID: UserID, GID: GroupID}
}

// NewDirectory returns a directory of the SSH user with mode 0755.
func NewDirectory() File { return File{Mode: fs.ModeDir | 0o755, UID: UserID, GID: GroupID} }

func (f File) isWritable() bool {
	switch {
	case f.UID == UserID:
		return f.Mode&0o200 != 0
	case f.GID == GroupID:
		return f.Mode&0o020 != 0
	default:
		return f.Mode&0o002 != 0
	}
}

// FileSystem is an in-memory file system that enforces write permissions, even in a test that runs as root.
// Only the last element of a path can be a symbolic link.
type FileSystem struct {
	mutex sync.Mutex
	files map[string]File
	// capacity limits the total size of all files. 0 is unlimited.
	capacity int
}

// SetFile creates or replaces a file as an administrator would, and creates its missing directories.
func (s *FileSystem) SetFile(name string, file File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files[name] = file
	for name != "/" {
		name = path.Dir(name)
		if _, exists := s.files[name]; !exists {
			s.files[name] = NewDirectory()
		}
	}
}

// SetContent changes the content of a file and keeps its attributes.
func (s *FileSystem) SetContent(name, content string) {
	file, exists := s.GetFile(name)
	if !exists {
		file = NewFile("")
	}
	file.Content = content
	s.SetFile(name, file)
}

// GetFile does not follow a symbolic link.
func (s *FileSystem) GetFile(name string) (file File, exists bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, exists = s.files[name]
	return file, exists
}

// GetContent returns "" for a missing file.
func (s *FileSystem) GetContent(name string) string {
	file, _ := s.GetFile(name)
	return file.Content
}

// RemoveAll removes a file or a directory tree as an administrator would.
func (s *FileSystem) RemoveAll(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.files, func(other string, _ File) bool { return other == name || strings.HasPrefix(other, name+"/") })
}

// ListDirectory returns the sorted names of the entries of a directory.
func (s *FileSystem) ListDirectory(directory string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var names []string
	for name := range s.files {
		if path.Dir(name) == directory && name != "/" {
			names = append(names, path.Base(name))
		}
	}
	slices.Sort(names)
	return names
}

// SetFreeSpace makes writes fail once the files have grown by more than size bytes. A negative size removes the limit.
func (s *FileSystem) SetFreeSpace(size int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.capacity = 0
	if size >= 0 {
		s.capacity = s.computeUsedSpace() + size
	}
}

func (s *FileSystem) computeUsedSpace() int {
	total := 0
	for _, file := range s.files {
		total += len(file.Content)
	}
	return total
}

func (s *FileSystem) resolveLink(name string) string {
	if file, _ := s.GetFile(name); file.LinkTarget != "" {
		return file.LinkTarget
	}
	return name
}

func (s *FileSystem) readFile(name string) (File, error) {
	file, exists := s.GetFile(s.resolveLink(name))
	if !exists {
		return File{}, syscall.ENOENT
	}
	return file, nil
}

// checkParentLocked returns an error unless the user can add or remove name.
func (s *FileSystem) checkParentLocked(name string) error {
	parent, exists := s.files[path.Dir(name)]
	switch {
	case !exists:
		return syscall.ENOENT
	case !parent.isWritable():
		return syscall.EACCES
	}
	return nil
}

func (s *FileSystem) createFile(name string, file File) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, exists := s.files[name]; exists {
		return syscall.EEXIST
	}
	if err := s.checkParentLocked(name); err != nil {
		return err
	}
	s.files[name] = file
	return nil
}

// updateFile applies update to a writable file. If the result does not fit, it keeps the part that does.
func (s *FileSystem) updateFile(name string, update func(*File)) error {
	name = s.resolveLink(name)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, exists := s.files[name]
	switch {
	case !exists:
		return syscall.ENOENT
	case !file.isWritable():
		return syscall.EACCES
	}
	availableSpace := s.capacity - s.computeUsedSpace() + len(file.Content)
	update(&file)
	var err error
	if s.capacity > 0 && len(file.Content) > availableSpace {
		file.Content, err = file.Content[:max(0, availableSpace)], syscall.ENOSPC
	}
	s.files[name] = file
	return err
}

// truncateFile empties a file, or creates it.
func (s *FileSystem) truncateFile(name string) error {
	if _, err := s.readFile(name); err != nil {
		return s.createFile(name, NewFile(""))
	}
	return s.updateFile(name, func(file *File) { file.Content = "" })
}

func (s *FileSystem) removeFile(name string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, exists := s.files[name]; !exists {
		return syscall.ENOENT
	}
	if err := s.checkParentLocked(name); err != nil {
		return err
	}
	delete(s.files, name)
	return nil
}

func (s *FileSystem) renameFile(source, target string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	file, exists := s.files[source]
	if !exists {
		return syscall.ENOENT
	}
	if err := s.checkParentLocked(target); err != nil {
		return err
	}
	delete(s.files, source)
	s.files[target] = file
	return nil
}

// fileInfo adapts a File to fs.FileInfo and sftp.FileInfoUidGid.
type fileInfo struct {
	name string
	file File
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return int64(len(i.file.Content)) }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.file.Mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
func (i fileInfo) Uid() uint32        { return i.file.UID } //nolint:revive // the name that pkg/sftp requires
func (i fileInfo) Gid() uint32        { return i.file.GID }

func (i fileInfo) Mode() fs.FileMode {
	if i.file.LinkTarget != "" {
		return fs.ModeSymlink | 0o777
	}
	return i.file.Mode
}

func (s *FileSystem) statFile(name string, followLink bool) (fs.FileInfo, error) {
	if followLink {
		name = s.resolveLink(name)
	}
	file, exists := s.GetFile(name)
	if !exists {
		return nil, syscall.ENOENT
	}
	return fileInfo{path.Base(name), file}, nil
}
