<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.sandpiper.sandpiper</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>Sandpiper</name>
  <summary>Watch and open the sandboxes that AI agents work in</summary>
  <description>
    <p>
      One table shows every sandbox on every host, and opens any of them to a terminal, its files, what the agent
      changed and what it ran. It works with Docker, Podman, sandboxd, SSH hosts, Kubernetes and Daytona, and makes
      sandboxes of its own without any of them.
    </p>
  </description>
  <launchable type="desktop-id">sandpiper.desktop</launchable>
  <provides>
    <binary>sandpiper</binary>
    <binary>sandpiperctl</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
