module "training" {
  source = "../../modules/tuned-group"

  name              = "training-prod"
  data_size         = "100GB"
  context_pool_size = 10

  # Never end an application: an apply on a busy group fails and changes nothing.
  when_busy = "fail"
}

output "master_url" {
  value = module.training.master_url
}
