output "heap_mib" {
  value = provider::spectrumconductor::size_mib("1.5g") # 1536
}
