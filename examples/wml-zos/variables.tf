variable "host" {
  description = "The z/OS system's SSH server, as HOST or HOST:PORT."
  type        = string
}

variable "spark" {
  description = "SPARK_HOME, SPARK_CONF_DIR and JAVA_HOME on the host, the master's spark:// URL, and its web UI as this machine reaches it."
  type        = object({ home = string, conf_directory = string, java_home = string, master_url = string, master_ui_url = string })

  validation {
    condition     = !strcontains(join("", values(var.spark)), "'")
    error_message = "The values are placed between single quotes in shell commands, so they cannot contain one."
  }
}

variable "iml_install_dir" {
  description = "IML_INSTALL_DIR on the host."
  type        = string
}

variable "liberty_restart" {
  description = "The site's commands for the Liberty server. Without them, the apply writes its log level and warns that a restart is due."
  type        = object({ stop_command = string, start_command = string, health_check_command = string })
  default     = null
}

variable "training_rows" {
  description = "Rows to train on. It sets both the query's limit and the heap."
  type        = number
  default     = 60000

  validation {
    condition     = var.training_rows >= 1 && floor(var.training_rows) == var.training_rows
    error_message = "Use a whole number from 1."
  }
}

variable "table" {
  description = "The Db2 table: its name, its number of rows and its flat size."
  type        = object({ name = string, rows = number, size = string })
  default     = { name = "SALES.TRANSACTIONS", rows = 6000000, size = "1.5GB" }

  validation {
    condition     = can(regex("^[A-Za-z@#$][\\w@#$]*(\\.[A-Za-z@#$][\\w@#$]*){0,2}$", var.table.name)) && var.table.rows >= 1
    error_message = "Use a plain name such as SCHEMA.TABLE, and at least one row."
  }
}

variable "default_cores" {
  description = "Cores for each application."
  type        = number
  default     = 2
}
