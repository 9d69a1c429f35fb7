# Every collector reports every device, hence `max by (device, site)`.
groups:
  - name: voxkiosk-kiosks
    rules:
      - alert: KioskLost
        expr: max by (device, site) (voxkiosk_device_state{state="lost"})
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} has lost its power or its network"}
      - alert: KioskSilent
        # A broker that crashes publishes no wills. Raise the limit if `mqtt.health_s` is above 300.
        expr: time() - max by (device, site) (voxkiosk_device_health_timestamp_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} seems online, but sends no health"}
      - alert: ManyKiosksLost
        expr: |
          max(voxkiosk_devices{state="lost"}) >= 5
          and max(voxkiosk_devices{state="lost"}) / sum(max by (state) (voxkiosk_devices)) > 0.2
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} kiosks are lost: look at the broker and the network"}
      - alert: KioskBacklogGrowing
        expr: |
          max by (device, site) (voxkiosk_device_backlog) >= 10
          and max by (device, site) (voxkiosk_device_backlog)
            >= max by (device, site) (voxkiosk_device_backlog offset 15m)
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} cannot deliver {{ $value }} results"}
      - alert: KioskMicrophoneDown
        expr: max by (device, site) (voxkiosk_device_microphone_ok) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The microphone of {{ $labels.device }} is silent or gone"}
      - alert: KioskStoreFailing
        expr: max by (device, site) (voxkiosk_device_store_ok) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.device }} cannot store results"}
      - alert: KioskFaulty
        expr: max by (device, site) (voxkiosk_device_faults) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} has reported a fault for half an hour"}
      - alert: KioskDiskLow
        expr: max by (device, site) (voxkiosk_device_disk_free_bytes) < 200 * 2^20
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} has less than 200 MB free"}
      - alert: KioskHot
        expr: max by (device, site) (voxkiosk_device_temperature_celsius) >= 80
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} is at {{ $value }} C"}
      - alert: KioskUpdateTroubled
        expr: max by (device, site) (voxkiosk_device_troubled_updates) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "An update has stalled, failed or been refused on {{ $labels.device }}"}

  # Rooms and users differ, so each kiosk's last day is set against its own week before.
  - name: voxkiosk-trends
    interval: 4m
    rules:
      - record: device:voxkiosk_takes:increase1d
        expr: max by (device, site) (increase(voxkiosk_device_takes_total[1d]))
      - record: device:voxkiosk_refused:share1d
        expr: |
          max by (device, site) (increase(voxkiosk_device_refused_takes_total[1d]))
          / (device:voxkiosk_takes:increase1d >= 20)
      - record: device:voxkiosk_nomatch:share1d
        expr: |
          max by (device, site) (increase(voxkiosk_device_nomatch_takes_total[1d]))
          / (device:voxkiosk_takes:increase1d >= 20)
      # Only after a take: the gauge holds the evening's last one all night.
      - record: device:voxkiosk_noise_floor_dbfs:fresh
        expr: |
          max by (device, site) (voxkiosk_device_noise_floor_dbfs
            and voxkiosk_device_takes_total != voxkiosk_device_takes_total offset 4m)
      - record: device:voxkiosk_noise_floor_db:drift1d
        expr: |
          quantile_over_time(0.5, device:voxkiosk_noise_floor_dbfs:fresh[1d])
            - quantile_over_time(0.5, device:voxkiosk_noise_floor_dbfs:fresh[7d] offset 1d)
          and count_over_time(device:voxkiosk_noise_floor_dbfs:fresh[1d]) >= 8
          and count_over_time(device:voxkiosk_noise_floor_dbfs:fresh[7d] offset 1d) >= 8
      - alert: KioskRefusingTakes
        expr: |
          device:voxkiosk_refused:share1d > 0.2
          unless device:voxkiosk_refused:share1d < 2 * avg_over_time(device:voxkiosk_refused:share1d[7d] offset 1d)
        for: 20m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} refuses far more takes than it did"}
      - alert: KioskNotUnderstanding
        expr: |
          device:voxkiosk_nomatch:share1d > 0.3
          unless device:voxkiosk_nomatch:share1d < 2 * avg_over_time(device:voxkiosk_nomatch:share1d[7d] offset 1d)
        for: 20m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} hears far more answers as nomatch than it did"}
      - alert: KioskNoiseFloorDrifting
        expr: device:voxkiosk_noise_floor_db:drift1d and abs(device:voxkiosk_noise_floor_db:drift1d) >= 8
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: 'The noise floor of {{ $labels.device }} has moved by {{ printf "%+.0f" $value }} dB: check its microphone'

  - name: voxkiosk-collectors
    rules:
      - alert: NoCollector
        expr: absent(voxkiosk_collector_receiving == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No collector is storing results"}
      - alert: CollectorsNotWatching
        expr: max(voxkiosk_collector_watching) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No collector hears the kiosks, so their alerts cannot fire"}
      - alert: BrokerCertificateExpiring
        expr: min(voxkiosk_collector_broker_certificate_expiry_timestamp_seconds) - time() < 21 * 86400
        labels: {severity: critical}
        annotations: {summary: "The broker's certificate expires in {{ humanizeDuration $value }}: renew it and restart the broker"}
      - alert: ResultsMissing
        expr: max by (device, site) (voxkiosk_device_missing_results) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} results of {{ $labels.device }} have yet to come"}
      - alert: ResultsUnrecoverable
        expr: |
          max by (device, site) (voxkiosk_device_unrecoverable_results)
          - max by (device, site) (voxkiosk_device_unrecoverable_results offset 1h) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} results of {{ $labels.device }} can no longer be fetched"}
      - alert: MessagesSetAside
        expr: sum(increase(voxkiosk_collector_set_aside_total[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "Malformed results have come: run voxkiosk fleet set-aside"}
