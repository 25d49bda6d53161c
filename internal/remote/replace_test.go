package remote_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-spectrumconductor/internal/remote"
	"terraform-provider-spectrumconductor/internal/sshtest"
)

const (
	directory   = `/opt/it's "$HOME" %s */conf`
	filePath    = directory + "/file"
	stagingPath = directory + "/.staged"
)

func stageContent(t *testing.T, host *remote.Host, content string, isInPlace bool) (remote.Replacement, error) {
	t.Helper()
	original, err := host.ReadFile(t.Context(), filePath)
	assertNoError(t, err)
	replacement := remote.Replacement{Original: original, Content: []byte(content), StagingPath: stagingPath, IsInPlace: isInPlace}
	return replacement, host.Stage(t.Context(), replacement)
}

func TestReplacementPreservesAttributes(t *testing.T) {
	zos := sshtest.Options{IsZOS: true, ConvertsSFTP: true, ProfileOutput: "1 2 motd\n"}
	for name, test := range map[string]struct {
		options  sshtest.Options
		tag      string
		expected remote.Encoding
	}{
		"linux":        {sshtest.Options{}, "", remote.UTF8},
		"zos_untagged": {zos, "", remote.IBM1047},
		"zos_ascii":    {zos, "t ISO8859-1 T=on", remote.Latin1},
		"zos_ebcdic":   {zos, "t IBM-037 T=on", remote.IBM037},
		"zos_mixed":    {zos, "m ISO8859-1 T=off", remote.Latin1},
		"zos_binary":   {zos, "b binary T=off", remote.IBM1047},
	} {
		for _, isInPlace := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s_in_place_%t", name, isInPlace), func(t *testing.T) {
				server, host := startHost(t, test.options)
				file := sshtest.File{Content: "old\n\x15\xff", Mode: 0o750, UID: sshtest.UserID, GID: sshtest.GroupID, Tag: test.tag}
				server.SetFile(filePath, file)
				// The size needs several SFTP packets.
				newContent := strings.Repeat("new\n\x15\xfe", 12000)
				replacement, err := stageContent(t, host, newContent, isInPlace)
				assertNoError(t, err)
				assertEqual(t, "content read", string(replacement.Original.Content), file.Content)
				encoding, err := replacement.Original.SelectEncoding("")
				assertNoError(t, err)
				assertEqual(t, "encoding", encoding, test.expected)

				assertNoError(t, host.Commit(t.Context(), replacement))
				file.Content = newContent
				replaced, _ := server.GetFile(filePath)
				assertEqual(t, "file is as expected", replaced == file, true)
				assertEqual(t, "directory", fmt.Sprint(server.ListDirectory(directory)), "[file]")
			})
		}
	}
}

func TestReplacementKeepsSymbolicLink(t *testing.T) {
	server, host := startHost(t, sshtest.Options{})
	server.SetFile(directory+"/target", sshtest.NewFile("old"))
	server.SetFile(filePath, sshtest.File{LinkTarget: directory + "/target"})
	replacement, err := stageContent(t, host, "new", false)
	assertNoError(t, err)
	assertNoError(t, host.Commit(t.Context(), replacement))
	link, _ := server.GetFile(filePath)
	assertEqual(t, "link target", link.LinkTarget, directory+"/target")
	assertEqual(t, "content", server.GetContent(directory+"/target"), "new")
}

func TestCommitRejectsConcurrentEdit(t *testing.T) {
	server, host := startHost(t, sshtest.Options{})
	server.SetFile(filePath, sshtest.NewFile("old"))
	replacement, err := stageContent(t, host, "new", false)
	assertNoError(t, err)
	server.SetContent(filePath, "odd")
	assertEqual(t, "conflict", errors.Is(host.Commit(t.Context(), replacement), remote.ErrConflict), true)
	assertEqual(t, "content", server.GetContent(filePath), "odd")
}

func TestFullDiskNeverTruncatesFile(t *testing.T) {
	for _, isInPlace := range []bool{false, true} {
		failureCount := 0
		for freeSpace := range 26 {
			server, host := startHost(t, sshtest.Options{})
			server.SetFile(filePath, sshtest.NewFile("old"))
			server.SetFreeSpace(freeSpace)
			replacement, err := stageContent(t, host, "new content", isInPlace)
			if err == nil {
				err = host.Commit(t.Context(), replacement)
			}
			expected := "new content"
			if err != nil {
				failureCount++
				expected = "old"
				namesCause := strings.Contains(err.Error(), "no space left") || strings.Contains(err.Error(), "file system is full")
				assertEqual(t, err.Error()+" names the cause", namesCause, true)
			}
			assertEqual(t, "content", server.GetContent(filePath), expected)
		}
		assertEqual(t, "some writes fail and some succeed", failureCount > 0 && failureCount < 26, true)
	}
}

func TestReadFileRejectsUnsuitableFile(t *testing.T) {
	for expected, file := range map[string]sshtest.File{
		"not a regular file":    sshtest.NewDirectory(),
		"limit of 1 MiB":        sshtest.NewFile(strings.Repeat("x", remote.MaxFileSize+1)),
		"target does not exist": {LinkTarget: "/missing"},
	} {
		t.Run(expected, func(t *testing.T) {
			server, host := startHost(t, sshtest.Options{})
			server.SetFile(filePath, file)
			_, err := host.ReadFile(t.Context(), filePath)
			assertErrorContains(t, err, expected)
		})
	}
}
