module "training" {
  source = "../../modules/tuned-group"

  name      = "training-test"
  data_size = "5GB"

  # Let test runs finish, but not the shared contexts, which never do.
  interruptible_applications = ["shared-*"]
}

output "master_url" {
  value = module.training.master_url
}
