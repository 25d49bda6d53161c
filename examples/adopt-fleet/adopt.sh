set -e
terraform apply
terraform output -raw import_blocks >imports.tf
terraform plan -generate-config-out=groups.tf
