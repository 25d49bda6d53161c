package instancegroup

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"

	"terraform-provider-spectrumconductor/internal/settings"
)

// PortSetting is one of the six ports that every group uses exclusively.
type PortSetting struct {
	// Name is the port's attribute name, and Key is the setting that contains it.
	Name, Key string
	// firstPort is where IBM's installer starts its search.
	firstPort int
}

// PortSettings lists the six ports.
var PortSettings = []PortSetting{
	{"master", "SPARK_MASTER_PORT", 7077},
	{"master_web_ui", "SPARK_MASTER_WEBUI_PORT", 8780},
	{"master_rest", "spark.master.rest.port", 6066},
	{"shuffle_service", "spark.shuffle.service.port", 7337},
	{"history_ui", "spark.history.ui.port", 18080},
	{"log_service", "SPARK_EGO_LOGSERVICE_PORT", 28082},
}

// GetPort returns the port that groupSettings contains, or zero.
func (p PortSetting) GetPort(groupSettings settings.Map) int {
	port, _ := strconv.Atoi(strings.TrimSpace(groupSettings[p.Key]))
	return max(port, 0)
}

// IsReservedPort reports whether EGO or Conductor's REST server listens on the port.
func IsReservedPort(port int) bool {
	return (port >= 7869 && port <= 7875) || port == 8280 || port == 8643
}

// assignPorts returns a copy of configured with a free port for each port setting that it omits.
// Free means unused for any purpose, because the six ranges overlap on a large cluster.
func (m *Manager) assignPorts(ctx context.Context, configured settings.Map) (settings.Map, error) {
	usedPorts, err := m.Cache.ListUsedPorts(ctx)
	if err != nil {
		return nil, err
	}
	m.ReservePorts(configured)
	m.mu.Lock()
	defer m.mu.Unlock()
	complete := settings.Map{}
	maps.Copy(complete, configured)
	for _, setting := range PortSettings {
		if complete[setting.Key] != "" {
			continue
		}
		port := setting.firstPort
		for usedPorts[port] || m.reservedPorts[port] || IsReservedPort(port) {
			port++
		}
		if port > 65535 {
			return nil, errors.New("no port is free for " + setting.Key + ": set one in spark_conf")
		}
		m.reservedPorts[port] = true
		complete[setting.Key] = strconv.Itoa(port)
	}
	return complete, nil
}

// ReservePorts prevents the ports in configured from being assigned to another group.
func (m *Manager) ReservePorts(configured settings.Map) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, setting := range PortSettings {
		m.reservedPorts[setting.GetPort(configured)] = true
	}
}
