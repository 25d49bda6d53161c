module "training" {
  source = "../../modules/tuned-group"

  name              = "training-dev"
  data_size         = "500MB"
  context_pool_size = 1

  # Development groups need no idle wait and no deletion protection.
  when_busy           = "interrupt"
  deletion_protection = false
}

output "master_url" {
  value = module.training.master_url
}
