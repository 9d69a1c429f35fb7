# For `promtool test rules`. In each case, only the kiosk `bad` may raise the alert.
rule_files: [../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - name: kiosks
    interval: 1m
    input_series:
      - {series: 'voxkiosk_device_state{device="bad", state="lost", instance="a"}', values: 1x40}
      - {series: 'voxkiosk_device_state{device="bad", state="lost", instance="b"}', values: 1x40}
      - {series: 'voxkiosk_device_state{device="rebooted", state="lost"}', values: _x37 1 1 1 1}
      - {series: 'voxkiosk_device_state{device="off", state="stopped"}', values: 1x40}
      - {series: 'voxkiosk_devices{state="lost"}', values: 30x40}
      - {series: 'voxkiosk_devices{state="online"}', values: 70x40}
      - {series: 'voxkiosk_device_health_timestamp_seconds{device="bad"}', values: 0x40}
      - {series: 'voxkiosk_device_health_timestamp_seconds{device="good"}', values: 0+60x40}
      - {series: 'voxkiosk_device_backlog{device="bad"}', values: 0+1x40}
      - {series: 'voxkiosk_device_backlog{device="draining"}', values: 900-10x40}
      - {series: 'voxkiosk_device_backlog{device="good"}', values: 1x40}
      - {series: 'voxkiosk_device_microphone_ok{device="bad"}', values: 0x40}
      - {series: 'voxkiosk_device_microphone_ok{device="replugged"}', values: 1x38 0 0}
      - {series: 'voxkiosk_device_store_ok{device="bad"}', values: 0x40}
      - {series: 'voxkiosk_device_store_ok{device="good"}', values: 1x40}
      - {series: 'voxkiosk_device_faults{device="bad"}', values: 1x40}
      - {series: 'voxkiosk_device_faults{device="replugged"}', values: 0x20 1x20}
      - {series: 'voxkiosk_device_disk_free_bytes{device="bad"}', values: 100000000x40}
      - {series: 'voxkiosk_device_disk_free_bytes{device="good"}', values: 300000000x40}
      - {series: 'voxkiosk_device_temperature_celsius{device="bad"}', values: 82x40}
      - {series: 'voxkiosk_device_temperature_celsius{device="good"}', values: 70x40}
      - {series: 'voxkiosk_device_troubled_updates{device="bad"}', values: 1x40}
      - {series: 'voxkiosk_device_troubled_updates{device="good"}', values: 0x40}
      - {series: 'voxkiosk_collector_receiving{instance="a"}', values: 0x40}
      - {series: 'voxkiosk_collector_receiving{instance="b"}', values: 1x40}
    promql_expr_test:
      - expr: count by (alertname, device) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="KioskLost", device="bad"}', value: 1}
          - {labels: '{alertname="ManyKiosksLost"}', value: 1}
          - {labels: '{alertname="KioskSilent", device="bad"}', value: 1}
          - {labels: '{alertname="KioskBacklogGrowing", device="bad"}', value: 1}
          - {labels: '{alertname="KioskMicrophoneDown", device="bad"}', value: 1}
          - {labels: '{alertname="KioskStoreFailing", device="bad"}', value: 1}
          - {labels: '{alertname="KioskFaulty", device="bad"}', value: 1}
          - {labels: '{alertname="KioskDiskLow", device="bad"}', value: 1}
          - {labels: '{alertname="KioskHot", device="bad"}', value: 1}
          - {labels: '{alertname="KioskUpdateTroubled", device="bad"}', value: 1}

  - name: collectors
    interval: 1m
    input_series:
      - {series: voxkiosk_collector_receiving, values: 1x60 0x10}
      - {series: voxkiosk_collector_watching, values: 1x60 0x10}
      - {series: voxkiosk_collector_broker_certificate_expiry_timestamp_seconds, values: 1818000x70}  # 21 days and an hour
      - {series: voxkiosk_collector_set_aside_total, values: 0x60 3x10}
      - {series: 'voxkiosk_device_missing_results{device="bad"}', values: 4x70}
      - {series: 'voxkiosk_device_missing_results{device="catching up"}', values: 0x60 4x10}
      - {series: 'voxkiosk_device_unrecoverable_results{device="bad"}', values: 0x60 2x10}
      - {series: 'voxkiosk_device_unrecoverable_results{device="long ago"}', values: 500x70}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 50m, exp_samples: []}
      - expr: count by (alertname, device) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="NoCollector"}', value: 1}
          - {labels: '{alertname="CollectorsNotWatching"}', value: 1}
          - {labels: '{alertname="BrokerCertificateExpiring"}', value: 1}
          - {labels: '{alertname="MessagesSetAside"}', value: 1}
          - {labels: '{alertname="ResultsMissing", device="bad"}', value: 1}
          - {labels: '{alertname="ResultsUnrecoverable", device="bad"}', value: 1}
