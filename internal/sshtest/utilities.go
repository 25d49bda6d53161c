package sshtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// listUtilities returns the POSIX utilities that the provider runs, with only the options that it uses.
func (s *Server) listUtilities() map[string]Program {
	utilities := map[string]func(options, operands []string, output io.Writer) error{
		"uname": s.printSystemName,
		"cksum": s.printChecksum,
		"od":    s.printHexDump,
		"ps":    s.printProcesses,
		"cp":    s.copyFile,
		"rm":    s.removeFiles,
		"mkdir": s.createDirectory,
		"chmod": s.changeMode,
		"mv":    func(_, operands []string, _ io.Writer) error { return s.renameFile(operands[0], operands[1]) },
		"rmdir": func(_, operands []string, _ io.Writer) error { return s.removeFile(operands[0]) },
		"touch": func(_, operands []string, _ io.Writer) error { return s.createFile(operands[0], NewFile("")) },
	}
	if s.options.IsZOS {
		utilities["chtag"] = s.runChtag
	}
	programs := map[string]Program{}
	for name, utility := range utilities {
		programs[name] = func(_ context.Context, arguments []string, output io.Writer) error {
			optionCount := 0
			for optionCount < len(arguments) && strings.HasPrefix(arguments[optionCount], "-") {
				optionCount++
			}
			return utility(arguments[:optionCount], arguments[optionCount:], output)
		}
	}
	return programs
}

func (s *Server) printSystemName(_, _ []string, output io.Writer) error {
	name := "Linux"
	if s.options.IsZOS {
		name = "OS/390"
	}
	_, err := fmt.Fprintln(output, name)
	return err
}

// printChecksum follows the definition in POSIX bit by bit, independently of the provider's implementation.
func (s *Server) printChecksum(_, operands []string, output io.Writer) error {
	file, err := s.readFile(operands[0])
	if err != nil {
		return err
	}
	message := []byte(file.Content)
	for size := len(file.Content); size > 0; size /= 256 {
		message = append(message, byte(size))
	}
	var crc uint32
	for _, code := range message {
		crc ^= uint32(code) << 24
		for range 8 {
			crc = crc<<1 ^ (crc>>31)*0x04C11DB7
		}
	}
	format := "%d %d %s\n"
	if s.options.IsZOS {
		format = "%10d\t%d\t%s\n"
	}
	_, err = fmt.Fprintf(output, format, ^crc, len(file.Content), operands[0])
	return err
}

func (s *Server) printHexDump(_, operands []string, output io.Writer) error {
	file, err := s.readFile(operands[0])
	var dump strings.Builder
	for row := range slices.Chunk([]byte(file.Content), 16) {
		fmt.Fprintf(&dump, "    % X\n", row)
	}
	fmt.Fprint(output, dump.String())
	return err
}

func (s *Server) printProcesses(_, _ []string, output io.Writer) error {
	lines := []string{"/usr/sbin/sshd -D"}
	s.mutex.Lock()
	for _, commandLine := range s.processes {
		lines = append(lines, commandLine)
	}
	s.mutex.Unlock()
	_, err := fmt.Fprintln(output, strings.Join(lines, "\n"))
	return err
}

// copyFile gives the target the source's tag. As for any user but root, -p cannot preserve another owner.
func (s *Server) copyFile(options, operands []string, _ io.Writer) error {
	source, err := s.readFile(operands[0])
	if err != nil {
		return err
	}
	if err := s.truncateFile(operands[1]); err != nil {
		return err
	}
	return s.updateFile(operands[1], func(target *File) {
		target.Content, target.Tag = source.Content, source.Tag
		if slices.Contains(options, "-p") {
			target.Mode = source.Mode
		}
	})
}

func (s *Server) removeFiles(_, operands []string, _ io.Writer) error {
	for _, name := range operands {
		if err := s.removeFile(name); err != nil && !errors.Is(err, syscall.ENOENT) {
			return err
		}
	}
	return nil
}

func (s *Server) createDirectory(options, operands []string, _ io.Writer) error {
	err := s.createFile(operands[0], NewDirectory())
	if errors.Is(err, syscall.EEXIST) && slices.Contains(options, "-p") {
		return nil
	}
	return err
}

func (s *Server) changeMode(_, operands []string, _ io.Writer) error {
	mode, err := strconv.ParseUint(operands[0], 8, 32)
	if err != nil {
		return err
	}
	return s.updateFile(operands[1], func(file *File) { file.Mode = file.Mode.Type() | fs.FileMode(mode) })
}

func (s *Server) runChtag(options, operands []string, output io.Writer) error {
	name := operands[len(operands)-1]
	var tag string
	switch options[0] {
	case "-p":
		file, err := s.readFile(name)
		if err != nil {
			return err
		}
		if file.Tag == "" {
			file.Tag = "- untagged    T=off"
		}
		_, err = fmt.Fprintln(output, file.Tag, name)
		return err
	case "-t":
		tag = "t " + operands[0] + " T=on"
	case "-m":
		tag = "m " + operands[0] + " T=off"
	case "-b":
		tag = "b binary T=off"
	}
	return s.updateFile(name, func(file *File) { file.Tag = tag })
}
