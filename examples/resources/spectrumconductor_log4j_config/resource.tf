resource "spectrumconductor_log4j_config" "scoring" {
  host      = "spark1.example.com"
  path      = "/opt/scoring/log4j.properties"
  log_level = "WARN"

  restart = {
    stop_command         = "/opt/scoring/bin/stop"
    start_command        = "/opt/scoring/bin/start"
    health_check_command = "/opt/scoring/bin/status"
  }
}
