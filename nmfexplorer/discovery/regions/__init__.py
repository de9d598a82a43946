"""The discovery model for a pretrained network: small regions, each coded over learnt terms."""
