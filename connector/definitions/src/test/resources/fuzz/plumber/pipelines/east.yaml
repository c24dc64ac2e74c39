use_blueprint: site
parameters: {site: east}
