# Segmentation on an NVIDIA GPU. Give this file after compose.yaml.
services:
  segmentation:
    image: pardus:cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
