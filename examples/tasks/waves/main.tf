provider "spectrumconductor" {
  max_concurrent_restarts = 2
}

module "first_wave" {
  source   = "../../modules/tuned-group"
  for_each = toset(["dev-a", "dev-b"])

  name      = each.key
  data_size = "1GB"
}

module "second_wave" {
  source     = "../../modules/tuned-group"
  for_each   = toset(["prod-a", "prod-b", "prod-c"])
  depends_on = [module.first_wave]

  name      = each.key
  data_size = "5GB"
}
