name: site
parameters: [{name: site, required: true}]
flowgroups:
  - {pipeline: p, flowgroup: "of_%{own}", variables: {own: "%{site}"}, use_template: load, template_parameters: {table: "%{site}"}}
