# A whole configuration that mails the alerts to a person. Put in your own mail server and addresses.
global:
  smtp_smarthost: mail.example.org:587
  smtp_from: voxkiosk@example.org
  smtp_auth_username: voxkiosk@example.org
  # Alertmanager 0.25 takes a line end in this file for part of the password, so write it with `printf`.
  smtp_auth_password_file: /etc/prometheus/smtp-password

# One mail for each kind of fault at each site, with a daily reminder. A critical one is repeated sooner.
route:
  receiver: operator
  group_by: [alertname, site]
  group_wait: 1m
  group_interval: 15m
  repeat_interval: 24h
  routes:
    - matchers: [severity = critical]
      repeat_interval: 4h

# A cause silences its effects.
inhibit_rules:
  - source_matchers: [alertname = ManyKiosksLost]
    target_matchers: [alertname = KioskLost]
  - source_matchers: ['alertname =~ "KioskMicrophoneDown|KioskStoreFailing|KioskBacklogGrowing"']
    target_matchers: [alertname = KioskFaulty]
    equal: [device]
  - source_matchers: ['alertname =~ "KioskLost|KioskSilent"']
    target_matchers: [alertname = ResultsMissing]
    equal: [device]

receivers:
  - name: operator
    email_configs:
      - to: operator@example.org
        send_resolved: true
        headers:
          Subject: >-
            [voxkiosk] {{ if eq .Status "resolved" }}Resolved: {{ end }}{{ .GroupLabels.alertname }}
            {{- with .GroupLabels.site }} at {{ . }}{{ end }}
        html: ""
        text: |
          {{ range .Alerts.Firing }}{{ .Annotations.summary }}
          {{ end }}{{ range .Alerts.Resolved }}No longer so: {{ .Annotations.summary }}
          {{ end }}
          See `voxkiosk fleet status --attention` and `voxkiosk fleet logs DEVICE`.
