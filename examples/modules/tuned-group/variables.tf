variable "name" {
  description = "The group's name."
  type        = string
}

variable "data_size" {
  description = "Flat size of the data to keep cached, such as 40GB."
  type        = string
}

variable "max_executor_memory" {
  description = "Largest heap for one executor. Data that does not fit is spread over more executors."
  type        = string
  default     = "31g"
}

variable "context_pool_size" {
  description = "Shared contexts to keep started."
  type        = number
  default     = 5
}

variable "spark_version" {
  description = "A Spark version that the cluster has, and that supports shared batch applications."
  type        = string
  default     = "2.4.3"
}

variable "execution_user" {
  description = "The operating-system user that runs the group."
  type        = string
  default     = "egoadmin"
}

variable "deploy_parent" {
  description = "The directory on the hosts under which the group gets its own."
  type        = string
  default     = "/opt/spark"
}

variable "when_busy" {
  description = "What a restart does about running applications: wait, fail, defer or interrupt."
  type        = string
  default     = "wait"
}

variable "interruptible_applications" {
  description = "Globs for the applications that a restart need not wait for."
  type        = list(string)
  default     = []
}

variable "deletion_protection" {
  description = "Whether to reject the removal of the group."
  type        = bool
  default     = true
}
