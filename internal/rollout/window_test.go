package rollout

import (
	"go/build"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func newWindow(t rapid.TB, startTime string, duration time.Duration, timeZone string, days ...time.Weekday) *Window {
	t.Helper()
	offset, startErr := ParseStartTime(startTime)
	location, zoneErr := ParseTimeZone(timeZone)
	if startErr != nil || zoneErr != nil {
		t.Fatalf("start time: %v, time zone: %v", startErr, zoneErr)
	}
	return &Window{StartTime: offset, Duration: duration, Location: location, Days: days}
}

func TestWindowBoundaries(t *testing.T) {
	for name, test := range map[string]struct {
		window              *Window
		openTime, closeTime string
	}{
		"across midnight":            {newWindow(t, "22:00", 6*time.Hour, "UTC"), "2027-01-06T22:00:00Z", "2027-01-07T04:00:00Z"},
		"days name the openTime":     {newWindow(t, "22:00", 6*time.Hour, "UTC", time.Saturday), "2027-01-09T22:00:00Z", "2027-01-10T04:00:00Z"},
		"day in the window's zone":   {newWindow(t, "01:00", time.Hour, "Pacific/Auckland", time.Monday), "2027-01-11T01:00:00+13:00", "2027-01-11T02:00:00+13:00"},
		"a whole weekend":            {newWindow(t, "18:00", 60*time.Hour, "Asia/Kolkata", time.Friday), "2027-01-08T18:00:00+05:30", "2027-01-11T06:00:00+05:30"},
		"clocks go forward inside":   {newWindow(t, "22:00", 6*time.Hour, "Europe/Berlin"), "2027-03-27T22:00:00+01:00", "2027-03-28T05:00:00+02:00"},
		"clocks go back inside":      {newWindow(t, "22:00", 6*time.Hour, "Europe/Berlin"), "2027-10-30T22:00:00+02:00", "2027-10-31T03:00:00+01:00"},
		"just after clocks change":   {newWindow(t, "04:00", time.Hour, "America/New_York"), "2027-03-14T04:00:00-04:00", "2027-03-14T05:00:00-04:00"},
		"skipped start in the east":  {newWindow(t, "02:30", time.Hour, "Europe/Berlin"), "2027-03-28T03:30:00+02:00", "2027-03-28T04:30:00+02:00"},
		"skipped start in the west":  {newWindow(t, "02:30", time.Hour, "America/New_York"), "2027-03-14T03:30:00-04:00", "2027-03-14T04:30:00-04:00"},
		"repeated start in the east": {newWindow(t, "02:30", time.Hour, "Europe/Berlin"), "2027-10-31T02:30:00+02:00", "2027-10-31T02:30:00+01:00"},
		"repeated start in the west": {newWindow(t, "01:30", time.Hour, "America/New_York"), "2027-11-07T01:30:00-04:00", "2027-11-07T01:30:00-05:00"},
	} {
		t.Run(name, func(t *testing.T) {
			openTime, openingErr := time.Parse(time.RFC3339, test.openTime)
			closeTime, closingErr := time.Parse(time.RFC3339, test.closeTime)
			if openingErr != nil || closingErr != nil {
				t.Fatal(openingErr, closingErr)
			}
			for instant, expected := range map[time.Time]bool{
				openTime.Add(-time.Second): false, openTime: true, closeTime.Add(-time.Second): true, closeTime: false,
			} {
				if test.window.IsOpen(instant.UTC()) != expected {
					t.Errorf("IsOpen(%s) is %t", instant, !expected)
				}
			}
			if actual := test.window.GetNextOpening(openTime.Add(-time.Hour)); !actual.Equal(openTime) {
				t.Errorf("the next openTime is %s, expected %s", actual, openTime)
			}
		})
	}
}

func TestClosedWindowStaysClosedUntilItsNextOpening(t *testing.T) {
	timeZones := []string{"UTC", "Europe/London", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Kiritimati", "Africa/Casablanca"}
	rapid.Check(t, func(t *rapid.T) {
		drawMinutes := func(label string, maximum time.Duration) time.Duration {
			return time.Duration(rapid.IntRange(1, int(maximum.Minutes())).Draw(t, label)) * time.Minute
		}
		day := time.Weekday(rapid.IntRange(0, 6).Draw(t, "day"))
		window := newWindow(t, "00:00", drawMinutes("duration", MaxWindowDuration), rapid.SampledFrom(timeZones).Draw(t, "zone"), day)
		window.StartTime = drawMinutes("start time", 24*time.Hour) - time.Minute
		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC).Add(drawMinutes("now", 365*24*time.Hour))
		openTime := window.GetNextOpening(now)
		if !openTime.After(now) || !window.IsOpen(openTime) || openTime.Weekday() != day {
			t.Fatalf("at %s, the next openTime is %s", now, openTime)
		}
		if !window.IsOpen(now) && window.IsOpen(openTime.Add(-time.Second)) {
			t.Fatalf("at %s, the window opens before %s", now, openTime)
		}
	})
}

func TestParseTimeZone(t *testing.T) {
	for text, expected := range map[string]string{
		"Europe/Berlin": "Europe/Berlin", "america/new_york": "America/New_York", "utc": "UTC", "us/eastern": "US/Eastern",
		"etc/gmt+1": "Etc/GMT+1", "America/Port_of_Spain": "America/Port_of_Spain",
		"": "", "Local": "", "localtime": "", "CEST": "", "+01:00": "", "Berlin": "", "Europe": "", "../zoneinfo/UTC": "",
	} {
		location, err := ParseTimeZone(" " + text + "\r\n")
		// A case-insensitive file system returns the name as it was given.
		if (err != nil) != (expected == "") || (err == nil && !strings.EqualFold(location.String(), expected)) {
			t.Errorf("%q: got %v and %v, expected %q", text, location, err, expected)
		}
	}
}

func TestZoneDatabaseIsEmbedded(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil || !slices.Contains(pkg.Imports, "time/tzdata") {
		t.Errorf("the package does not import time/tzdata (error: %v)", err)
	}
}
