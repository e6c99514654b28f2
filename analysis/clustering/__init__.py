"""General clustering algorithms and operations on partitions."""
