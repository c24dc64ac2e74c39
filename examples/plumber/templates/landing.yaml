name: landing
parameters:
  - {name: entity, required: true}
  - {name: format, default: csv}
actions:
  - name: load_{{ entity }}
    type: load
    source:
      type: cloudfiles
      path: ${landing}/{{ entity }}
      format: "{{ format }}"
      schema: schemas/{{ entity }}.yaml
    target: v_landed_{{ entity }}
