package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Hosts without a zone database, such as minimal containers, must resolve time_zone too.
	"unicode"
)

// MaxWindowDuration is the longest maintenance window.
const MaxWindowDuration = 7 * 24 * time.Hour

// Window is a recurring period in which targets may be stopped.
type Window struct {
	// StartTime is the wall-clock time at which the window opens, as an offset from 00:00.
	StartTime time.Duration
	// Duration is elapsed time, so a change of daylight saving time moves the wall-clock time of the end.
	Duration time.Duration
	Location *time.Location
	// Days lists the days on which the window opens. If it is empty, the window opens every day.
	Days []time.Weekday
}

// IsOpen reports whether now is inside the window.
func (w *Window) IsOpen(now time.Time) bool {
	return slices.ContainsFunc(w.listOpenings(now), func(opening time.Time) bool {
		return !now.Before(opening) && now.Before(opening.Add(w.Duration))
	})
}

// GetNextOpening returns the first opening after now, in the window's location.
func (w *Window) GetNextOpening(now time.Time) time.Time {
	openings := w.listOpenings(now)
	return openings[slices.IndexFunc(openings, now.Before)]
}

// listOpenings returns, in order, the openings from eight days before now to eight days after it.
func (w *Window) listOpenings(now time.Time) (openings []time.Time) {
	year, month, day := now.In(w.Location).Date()
	for dayOffset := -8; dayOffset <= 8; dayOffset++ {
		date := time.Date(year, month, day+dayOffset, 0, 0, 0, 0, time.UTC)
		if len(w.Days) == 0 || slices.Contains(w.Days, date.Weekday()) {
			openings = append(openings, resolveWallClock(date.Add(w.StartTime), w.Location))
		}
	}
	return openings
}

// resolveWallClock returns the instant at which clocks in location show wallClock, which is given in UTC.
// A repeated time means its first occurrence, and a skipped time is moved later by the length of the gap.
// time.Date specifies neither case.
func resolveWallClock(wallClock time.Time, location *time.Location) time.Time {
	applyOffsetAt := func(reference time.Time) (instant time.Time, isExact bool) {
		_, offset := reference.In(location).Zone()
		instant = wallClock.Add(-time.Duration(offset) * time.Second).In(location)
		_, actualOffset := instant.Zone()
		return instant, actualOffset == offset
	}
	withOldOffset, isOldExact := applyOffsetAt(wallClock.AddDate(0, 0, -1))
	withNewOffset, isNewExact := applyOffsetAt(wallClock.AddDate(0, 0, 1))
	if isNewExact && !isOldExact {
		return withNewOffset
	}
	return withOldOffset
}

// checkOpen returns an error that names the next opening if w is closed at now. A nil window is always open.
func (w *Window) checkOpen(now time.Time) error {
	if w == nil || w.IsOpen(now) {
		return nil
	}
	return fmt.Errorf("the maintenance_window is closed, and next opens on %s (%s)",
		w.GetNextOpening(now).Format("Monday 2006-01-02 at 15:04"), w.Location)
}

// ParseStartTime converts a time such as "22:00" to a Window.StartTime.
func ParseStartTime(text string) (time.Duration, error) {
	parsed, err := time.Parse("15:04", strings.TrimSpace(text))
	if err != nil {
		return 0, errors.New(`the value must be a 24-hour time from "00:00" to "23:59", such as "22:00"`)
	}
	return time.Duration(parsed.Hour())*time.Hour + time.Duration(parsed.Minute())*time.Minute, nil
}

// ParseWeekday accepts the English name of a day or a prefix of at least three letters, in any letter case.
func ParseWeekday(text string) (time.Weekday, error) {
	prefix := strings.ToLower(strings.TrimSpace(text))
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(prefix) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), prefix) {
			return day, nil
		}
	}
	return 0, errors.New(`each element must be one day of the week, such as "saturday" or "sat"`)
}

// ParseTimeZone loads an IANA time zone. It corrects the letter case of names such as "europe/berlin" and "us/eastern".
func ParseTimeZone(text string) (*time.Location, error) {
	name := strings.TrimSpace(text)
	lastSegmentIndex := strings.LastIndex(name, "/") + 1
	area, city := name[:lastSegmentIndex], name[lastSegmentIndex:]
	candidates := []string{
		name,
		strings.ToUpper(name),
		capitalizeWords(name),
		strings.ToUpper(area) + capitalizeWords(city),
		capitalizeWords(area) + strings.ToUpper(city),
	}
	// These names select the zone of the machine, so one configuration would have different windows.
	isMachineZone := name == "" || strings.EqualFold(name, "local") || strings.EqualFold(name, "localtime")
	for _, candidate := range candidates {
		if location, err := time.LoadLocation(candidate); err == nil && !isMachineZone {
			return location, nil
		}
	}
	return nil, errors.New(`the value must be an IANA time zone name, such as "Europe/Berlin", "America/New_York" or "UTC"`)
}

func capitalizeWords(text string) string {
	runes := []rune(strings.ToLower(text))
	for index := range runes {
		if index == 0 || !unicode.IsLetter(runes[index-1]) {
			runes[index] = unicode.ToUpper(runes[index])
		}
	}
	return string(runes)
}
